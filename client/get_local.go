package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/outdir"
)

// parallelSyncs lets the disk sync many small files together.
const parallelSyncs = 32

// stageBeside makes a hidden folder beside target. If the process is killed, the
// next one that stages there removes it.
func stageBeside(target string) (*outdir.Staging, error) {
	parent := filepath.Dir(filepath.Clean(target))
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	return outdir.StageIn(parent)
}

// appear gives fill an unused path in staging, so that it meets no link, and has
// place move what it made there.
func appear(staging *outdir.Staging, target string, fill func(temp string) error, place func(temp, target string) error) error {
	temp := filepath.Join(staging.Work, rand.Text())
	err := fill(temp)
	if err == nil {
		err = place(temp, target)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = strings.Replace(failed.Path, temp, target, 1)
	}
	return err
}

func placeNew(temp, target string) error {
	err := disk.RenameNoReplace(temp, target)
	if errors.Is(err, fs.ErrExist) {
		return catalog.Exists(target)
	}
	return err
}

// placeOver moves a tree's files over those at target. It replaces a link that
// has a file's name, and refuses one that has a folder's.
func placeOver(temp, target string, tree []catalog.Entry) error {
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		return placeNew(temp, target)
	}
	parent, err := os.OpenRoot(filepath.Dir(filepath.Clean(target)))
	if err != nil {
		return err
	}
	defer parent.Close()
	if temp, err = filepath.Rel(parent.Name(), temp); err != nil {
		return err
	}
	target = filepath.Base(target)
	in := func(top string, entry catalog.Entry) string {
		return filepath.Join(top, relativeTo(tree[0].Path, entry.Path))
	}
	var copied, existing []string
	for _, entry := range tree {
		local := filepath.Join(parent.Name(), in(target, entry))
		if info, err := parent.Lstat(in(target, entry)); err == nil && info.IsDir() != entry.Folder {
			return errOtherKind(local, entry)
		}
		if copied = append(copied, local); entry.Folder {
			names, _ := readNames(parent, in(target, entry)) // it may not be there yet
			for _, name := range names {
				existing = append(existing, filepath.Join(local, name))
			}
		}
	}
	if err := catalog.CheckLeftovers(copied, existing); err != nil {
		return err
	}
	return renameEach(parent, tree, func(entry catalog.Entry) (string, string) { return in(temp, entry), in(target, entry) })
}

// renameEach leaves an output without its marker for as long as it has parts of two runs.
func renameEach(parent *os.Root, tree []catalog.Entry, paths func(catalog.Entry) (from, to string)) (err error) {
	var others, markers []catalog.Entry
	for _, entry := range tree {
		if entry.Folder || path.Base(entry.Path) != catalog.SuccessMarker {
			others = append(others, entry)
			continue
		}
		markers = append(markers, entry)
		_, to := paths(entry)
		if err := parent.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	changed := map[string]bool{}
	for _, entry := range append(others, markers...) {
		from, to := paths(entry)
		if changed[filepath.Dir(to)] = true; entry.Folder {
			err = parent.MkdirAll(to, 0o777)
		} else {
			err = parent.Rename(from, to)
		}
		if err != nil {
			return err
		}
	}
	for folder := range changed {
		if err := disk.SyncDir(filepath.Join(parent.Name(), folder)); err != nil {
			return err
		}
	}
	return nil
}

func errOtherKind(local string, entry catalog.Entry) error {
	if entry.Folder {
		return wire.Errorf(wire.Exists, "%s is a file or a link, and cannot take the folder %s", local, entry.Path)
	}
	return wire.Errorf(wire.Exists, "%s is a folder, which the file %s cannot replace", local, entry.Path)
}

// save makes folders and files, whose paths are relative to root here and to
// origin in the mesh. The path "." is root itself.
func (c *Client) save(ctx context.Context, source located, folders []string, root, origin string, progress *meter) error {
	out := &unpacker{}
	out.syncs.SetLimit(parallelSyncs)
	source.files = slices.Clone(source.files)
	for i, file := range source.files {
		local, err := below(root, file.Path)
		if err != nil {
			return err
		}
		out.todo = append(out.todo, catalog.File{Path: local, Size: file.Size})
		source.files[i].Path = path.Join(origin, file.Path)
	}
	for _, folder := range folders {
		local, err := below(root, folder)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(local, 0o777); err != nil {
			return err
		}
	}
	if err := cmp.Or(c.stream(ctx, source, io.MultiWriter(out, counter(progress.add))), out.close()); err != nil {
		return err
	}
	for _, folder := range folders {
		out.syncs.Go(func() error { return disk.SyncDir(filepath.Join(root, folder)) })
	}
	return out.syncs.Wait()
}

// below joins a name from the mesh to root, if it stays inside.
func below(root, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", wire.Errorf(wire.Invalid, "the mesh named a file %q, which would leave its folder", name)
	}
	return filepath.Join(root, name), nil
}

// unpacker cuts one stream into files of known sizes.
type unpacker struct {
	todo  []catalog.File // with local paths
	file  *disk.Uncached // nil between files
	left  int64
	syncs errgroup.Group
}

func (u *unpacker) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if err := u.advance(); err != nil {
			return n, err
		}
		if u.file == nil {
			return n, errors.New("the mesh sent more data than its files hold")
		}
		written, err := u.file.Write(p[n:][:min(int64(len(p)-n), u.left)])
		if n, u.left = n+written, u.left-int64(written); err != nil {
			return n, err
		}
	}
	return n, nil
}

// advance goes on to the first file that still lacks bytes, if any does.
func (u *unpacker) advance() error {
	for u.left == 0 {
		if u.file != nil {
			u.syncs.Go(u.file.Close)
			u.file = nil
		}
		if len(u.todo) == 0 {
			return nil
		}
		file, err := disk.Create(u.todo[0].Path)
		if err != nil {
			return err
		}
		u.file, u.left, u.todo = file.Uncached(), u.todo[0].Size, u.todo[1:]
	}
	return nil
}

func (u *unpacker) close() error {
	err := u.advance()
	if u.file != nil {
		_ = u.file.Close() // the caller removes all that was written
		err = fmt.Errorf("the mesh sent %d bytes too few for a file", u.left)
	}
	return cmp.Or(u.syncs.Wait(), err)
}
