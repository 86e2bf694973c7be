package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
)

// namesAtOnce keeps a request about the files of a large directory small.
const namesAtOnce = 1000

// meshFiles is the hfs.Mesh of a real mesh, to which it connects when it is first used.
type meshFiles struct {
	cmd     *cobra.Command
	options client.PutOptions

	connecting sync.Once
	mesh       *client.Client
	err        error
}

func (m *meshFiles) call(do func(context.Context, *client.Client) error) error {
	m.connecting.Do(func() { m.mesh, m.err = connect(m.cmd) })
	if m.err != nil {
		return m.err
	}
	return do(m.cmd.Context(), m.mesh)
}

func (m *meshFiles) close() {
	if m.mesh != nil {
		_ = m.mesh.Close() // all has been said and done
	}
}

func hadoopInfo(info client.FileInfo) hfs.Info {
	return hfs.Info{Name: path.Base(info.Path), Dir: info.Folder, Size: info.Size, Modified: info.Modified}
}

func (m *meshFiles) Stat(name string) (info hfs.Info, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		found, err := mesh.Stat(ctx, name)
		// The mesh takes a name that it does not have for a glob.
		if wire.KindOf(err) == wire.NotFound || err == nil && found[0].Path != name {
			return fs.ErrNotExist
		} else if err == nil {
			info = hadoopInfo(found[0])
		}
		return err
	})
	return info, err
}

func (m *meshFiles) List(dir string) (infos []hfs.Info, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		found, err := mesh.List(ctx, dir)
		if wire.KindOf(err) == wire.NotFound {
			return fs.ErrNotExist
		}
		for _, info := range found {
			infos = append(infos, hadoopInfo(info))
		}
		return err
	})
	return infos, err
}

func (m *meshFiles) Measure(paths []string) (usages []hfs.Usage, err error) {
	err = m.call(func(ctx context.Context, mesh *client.Client) error {
		for part := range slices.Chunk(paths, namesAtOnce) {
			found, err := mesh.Du(ctx, part...)
			if err != nil {
				return err
			} else if len(found) != len(part) {
				return errors.New("the files changed while they were being listed")
			}
			for _, u := range found {
				usages = append(usages, hfs.Usage{Files: u.Files, Dirs: u.Folders, Size: u.Size, Stored: u.Stored})
			}
		}
		return nil
	})
	return usages, err
}

func (m *meshFiles) Read(w io.Writer, name string, offset, length int64) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.ReadRange(ctx, w, name, offset, length)
	})
}

func (m *meshFiles) Concat(w io.Writer, paths []string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		for part := range slices.Chunk(paths, namesAtOnce) {
			if err := mesh.Cat(ctx, w, part...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *meshFiles) putOptions(replace bool) client.PutOptions {
	options := m.options
	options.Force = replace
	return options
}

func (m *meshFiles) Write(name string, r io.Reader, replace bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		_, err := mesh.PutReader(ctx, r, name, m.putOptions(replace))
		return err
	})
}

func (m *meshFiles) Upload(locals []string, name string, replace bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		_, err := mesh.Put(ctx, locals, name, m.putOptions(replace))
		return err
	})
}

func (m *meshFiles) Download(name, local string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error { return mesh.Get(ctx, name, local) })
}

func (m *meshFiles) Mkdir(name string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error { return mesh.Mkdir(ctx, name) })
}

func (m *meshFiles) Rename(from, to string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		return mesh.Move(ctx, []string{from}, to, client.MoveOptions{})
	})
}

func (m *meshFiles) Remove(paths []string, skipTrash bool) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error {
		if skipTrash {
			return mesh.Delete(ctx, true, paths...)
		}
		return mesh.Remove(ctx, true, paths...)
	})
}

func (m *meshFiles) RemoveEmpty(dir string) error {
	return m.call(func(ctx context.Context, mesh *client.Client) error { return mesh.Delete(ctx, false, dir) })
}
