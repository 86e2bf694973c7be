package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/disk"
	"github.com/mrmesh/mrnode/internal/wire"
)

// parallelSyncs lets the disk sync many small files together.
const parallelSyncs = 32

// Get downloads a file or a folder as local, or into local if that is a folder
// or ends with a slash. What a glob matches always goes into local. Each match
// appears whole or not at all, and nothing is overwritten.
func (c *Client) Get(ctx context.Context, pattern, local string) error {
	if local == "" {
		return wire.Errorf(wire.Invalid, "the local path is empty")
	}
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: []string{pattern}, View: api.ViewTree, Locate: true})
	if err != nil {
		return err
	}
	clean, _ := catalog.CleanPath(pattern) // the leader has checked it
	info, err := os.Stat(local)
	inside := err == nil && info.IsDir() || strings.HasSuffix(local, "/")
	trees, targets, taken := splitTrees(listing.Entries), []string{}, map[string]bool{}
	for _, tree := range trees {
		target := local
		if top := tree[0].Path; inside || top != clean {
			target = filepath.Join(local, path.Base(top))
		}
		if taken[target] {
			return wire.Errorf(wire.Exists, "two matches would both be saved as %s", target)
		}
		if _, err := os.Lstat(target); err == nil {
			return errLocalExists(target)
		}
		targets, taken[target] = append(targets, target), true
	}
	blocks := make(map[catalog.BlockID]catalog.Block, len(listing.Blocks))
	for _, block := range listing.Blocks {
		blocks[block.ID] = block
	}
	for i, tree := range trees {
		if err := c.getTree(ctx, tree, blocks, listing.Nodes, targets[i]); err != nil {
			return err
		}
	}
	return nil
}

func errLocalExists(path string) error { return wire.Errorf(wire.Exists, "%s already exists", path) }

// splitTrees cuts a listing into its matches, each with what lies below it.
func splitTrees(entries []catalog.Entry) (trees [][]catalog.Entry) {
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && catalog.Within(entries[n].Path, entries[0].Path) {
			n++
		}
		trees, entries = append(trees, entries[:n]), entries[n:]
	}
	return trees
}

func (c *Client) getTree(ctx context.Context, tree []catalog.Entry, blocks map[catalog.BlockID]catalog.Block, nodes []catalog.Node, target string) error {
	top := tree[0]
	source := located{nodes: nodes}
	var folders []string
	for _, entry := range tree {
		entry.Path = path.Join(".", strings.TrimPrefix(entry.Path, top.Path))
		if entry.Folder {
			folders = append(folders, entry.Path)
			continue
		}
		source.files = append(source.files, entry.File)
		for _, extent := range entry.Extents {
			source.blocks = append(source.blocks, blocks[extent.Block])
		}
	}
	return appear(target, func(temp string) error { return c.save(ctx, source, folders, temp, top.Path) })
}

// appear gives fill an unused path beside target, and renames what it made there.
func appear(target string, fill func(temp string) error) error {
	parent := filepath.Dir(filepath.Clean(target))
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	temp := filepath.Join(parent, ".mrnode-"+rand.Text())
	err := fill(temp)
	if err == nil {
		if err = disk.RenameNoReplace(temp, target); errors.Is(err, fs.ErrExist) {
			err = errLocalExists(target)
		}
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = strings.Replace(failed.Path, temp, target, 1)
	}
	if err != nil {
		_ = os.RemoveAll(temp) // err says what went wrong
	}
	return err
}

// download writes files, whose paths are relative, into the folder dir, which
// it makes if need be, and syncs them. After a failure the caller removes dir.
func (c *Client) download(ctx context.Context, source located, dir string) error {
	folders := []string{"."}
	for _, file := range source.files {
		if folder := path.Dir(file.Path); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return c.save(ctx, source, folders, dir, "")
}

// save makes folders and files, whose paths are relative to root here and to
// origin in the mesh. The path "." is root itself.
func (c *Client) save(ctx context.Context, source located, folders []string, root, origin string) error {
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
	if err := cmp.Or(c.stream(ctx, source, out), out.close()); err != nil {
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
	file  *disk.File     // nil between files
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
func (u *unpacker) advance() (err error) {
	for u.left == 0 {
		if u.file != nil {
			u.syncs.Go(u.file.Close)
			u.file = nil
		}
		if len(u.todo) == 0 {
			return nil
		}
		if u.file, err = disk.Create(u.todo[0].Path); err != nil {
			return err
		}
		u.left, u.todo = u.todo[0].Size, u.todo[1:]
	}
	return nil
}

func (u *unpacker) close() error {
	err := u.advance()
	if u.file != nil {
		u.file.Abort()
		err = fmt.Errorf("the mesh sent %d bytes too few for a file", u.left)
	}
	return cmp.Or(u.syncs.Wait(), err)
}
