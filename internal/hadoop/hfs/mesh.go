package hfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/client"
)

// namesAtOnce keeps a request about the files of a large directory small.
const namesAtOnce = 1000

// Mesh is the Store of a mesh, to which it connects when it is first used.
type Mesh struct {
	ctx     context.Context
	connect func() (*client.Client, error)
	options client.PutOptions
	client  *client.Client
}

// NewMesh returns a Mesh that gives new files that many replicas, in blocks of
// that size. Zero is the default.
func NewMesh(ctx context.Context, connect func() (*client.Client, error), replicas int, blockSize int64) *Mesh {
	m := &Mesh{ctx: ctx, options: client.PutOptions{Replicas: replicas, BlockSize: blockSize, FollowLinks: true}}
	m.connect = sync.OnceValues(func() (_ *client.Client, err error) {
		m.client, err = connect()
		return m.client, err
	})
	return m
}

func (m *Mesh) call(do func(context.Context, *client.Client) error) error {
	mesh, err := m.connect()
	if err != nil {
		return err
	}
	return do(m.ctx, mesh)
}

func (m *Mesh) close() {
	if m.client != nil {
		_ = m.client.Close() // all has been said and done
	}
}

func meshInfo(info client.FileInfo) Info {
	return Info{Name: path.Base(info.Path), Dir: info.Folder, Size: info.Size, Modified: info.Modified}
}

// Stat implements Store.
func (m *Mesh) Stat(name string) (info Info, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		found, err := mesh.Stat(ctx, name)
		// The mesh takes a name that it does not have for a glob.
		if errors.Is(err, client.ErrNotFound) || err == nil && found[0].Path != name {
			return fs.ErrNotExist
		} else if err == nil {
			info = meshInfo(found[0])
		}
		return err
	})
	return info, err
}

// List implements Store.
func (m *Mesh) List(dir string) (infos []Info, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		found, err := mesh.List(ctx, dir)
		if errors.Is(err, client.ErrNotFound) {
			return fs.ErrNotExist
		}
		for _, info := range found {
			infos = append(infos, meshInfo(info))
		}
		return err
	})
	return infos, err
}

// Measure implements Store.
func (m *Mesh) Measure(paths []string) (usages []Usage, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		for part := range slices.Chunk(paths, namesAtOnce) {
			found, err := mesh.Du(ctx, part...)
			if err != nil {
				return err
			} else if len(found) != len(part) {
				return errors.New("the files changed while they were being listed")
			}
			for _, u := range found {
				usages = append(usages, Usage{Files: u.Files, Dirs: u.Folders, Size: u.Size, Stored: u.Stored})
			}
		}
		return nil
	})
	return usages, err
}

// Read implements Store.
func (m *Mesh) Read(w io.Writer, name string, offset, length int64) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.ReadRange(ctx, w, name, offset, length)
	})
}

// Concat writes files to w, one after another.
func (m *Mesh) Concat(w io.Writer, paths []string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		for part := range slices.Chunk(paths, namesAtOnce) {
			if err := mesh.Cat(ctx, w, part...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *Mesh) putOptions(replace bool) client.PutOptions {
	options := m.options
	options.Force = replace
	return options
}

// Write implements Store.
func (m *Mesh) Write(name string, r io.Reader, replace bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		_, err := mesh.PutReader(ctx, r, name, m.putOptions(replace))
		return err
	})
}

// Upload stores a local file or tree as name, or local files inside name if it ends with a slash.
func (m *Mesh) Upload(locals []string, name string, replace bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		_, err := mesh.Put(ctx, locals, name, m.putOptions(replace))
		return err
	})
}

// Download saves a file or a tree as local, which must not exist.
func (m *Mesh) Download(name, local string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.Get(ctx, name, local, client.GetOptions{})
	})
}

// Mkdir implements Store.
func (m *Mesh) Mkdir(name string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error { return mesh.Mkdir(ctx, name) })
}

// Rename implements Store.
func (m *Mesh) Rename(from, to string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.Move(ctx, []string{from}, to, client.MoveOptions{})
	})
}

// Remove implements Store.
func (m *Mesh) Remove(paths []string, skipTrash bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.Remove(ctx, paths, client.RemoveOptions{Recursive: true, SkipTrash: skipTrash})
	})
}

// RemoveEmpty implements Store.
func (m *Mesh) RemoveEmpty(dir string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.Remove(ctx, []string{dir}, client.RemoveOptions{SkipTrash: true})
	})
}
