package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/wire"
)

// partBytes is roughly how much of an upload's list goes into one log entry.
const partBytes = 256 << 10

// PutResult describes a finished put.
type PutResult struct {
	Files int
	Bytes int64
	// Replicas is how many copies each block should have, and FewestCopies the
	// fewest that any got. The mesh makes up a difference when it can.
	Replicas, FewestCopies int
}

// Put stores local files and folders, all or none, and overwrites nothing. A
// folder's contents land directly in dest. A file is put as dest, or inside it if
// there are several locals or dest ends with a slash. Links are followed.
func (c *Client) Put(ctx context.Context, locals []string, dest string, options PutOptions) (PutResult, error) {
	target, err := catalog.CleanPath(dest)
	if err != nil {
		return PutResult{}, err
	}
	var found survey
	for _, local := range locals {
		if err := found.addArgument(local, target, len(locals) > 1 || strings.HasSuffix(dest, "/")); err != nil {
			return PutResult{}, err
		}
	}
	return c.put(ctx, options, found.UploadRequest, func(u *upload) error {
		for i, name := range found.Files {
			if err := u.addFile(name, found.locals[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// PutReader stores all that r gives as the file dest, which must not exist.
func (c *Client) PutReader(ctx context.Context, r io.Reader, dest string, options PutOptions) (PutResult, error) {
	name, err := catalog.CleanPath(dest)
	if err != nil {
		return PutResult{}, err
	}
	if strings.HasSuffix(dest, "/") {
		return PutResult{}, wire.Errorf(wire.Invalid, "%s names a folder, and a stream needs the name of a file", dest)
	}
	return c.put(ctx, options, api.UploadRequest{Files: []string{name}}, func(u *upload) error { return u.addReader(name, r) })
}

func (c *Client) put(ctx context.Context, options PutOptions, names api.UploadRequest, fill func(*upload) error) (result PutResult, err error) {
	u, err := c.openUpload(ctx, options, names)
	if err != nil {
		return result, err
	}
	defer func() { u.end(err == nil) }()
	if err := fill(u); err != nil {
		return result, err
	}
	lease, blocks, files, err := u.finish()
	if err != nil {
		return result, err
	}
	if err := c.commit(ctx, catalog.Put{Lease: lease, Blocks: blocks, Files: files, Folders: names.Folders}); err != nil {
		return result, err
	}
	result = PutResult{Files: len(files), Replicas: u.options.Replicas, FewestCopies: u.options.Replicas}
	for _, block := range blocks {
		result.Bytes += block.Size
		result.FewestCopies = min(result.FewestCopies, len(block.Nodes))
	}
	return result, nil
}

// commit sends a long list ahead in parts, so that no log entry is large.
func (c *Client) commit(ctx context.Context, all catalog.Put) error {
	for part := (catalog.Put{Lease: all.Lease}); ; part.Part++ {
		room := partBytes
		part.Blocks, part.Files, part.Folders = take(&all.Blocks, &room), take(&all.Files, &room), take(&all.Folders, &room)
		if len(all.Blocks)+len(all.Files)+len(all.Folders) == 0 {
			_, err := change(ctx, c, catalog.Command{Put: &part})
			return err
		}
		if _, err := change(ctx, c, catalog.Command{Stage: &part}); err != nil {
			return err
		}
	}
}

// take removes items from the front of list until their encoding uses up room.
func take[T any](list *[]T, room *int) []T {
	n := 0
	for ; n < len(*list) && *room > 0; n++ {
		*room -= len(wire.Marshal((*list)[n]))
	}
	taken := (*list)[:n]
	*list = (*list)[n:]
	return taken
}

// survey lists what a put will make. Files[i] comes from locals[i].
type survey struct {
	api.UploadRequest
	locals []string
}

func (s *survey) addArgument(local, target string, inside bool) error {
	info, err := os.Stat(local)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", local, errors.Unwrap(err))
	}
	if inside && !info.IsDir() {
		target = path.Join(target, filepath.Base(local))
	}
	return s.add(local, target, info, nil)
}

func (s *survey) add(local, target string, info fs.FileInfo, above []fs.FileInfo) error {
	if len(s.Files)+len(s.Folders) == maxUploadItems {
		return wire.Errorf(wire.Invalid, "a put is limited to %d files and folders; put them in several goes", maxUploadItems)
	}
	if err := catalog.CheckPath(target); err != nil {
		return err
	}
	switch {
	case info.IsDir() && slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return fmt.Errorf("%s is a link to a folder that contains it", local)
	case info.IsDir():
		return s.addFolder(local, target, append(above, info))
	case !info.Mode().IsRegular() && len(above) > 0:
		return fmt.Errorf("%s is a pipe, socket or device, which is read only when it is named", local)
	}
	s.Files, s.locals = append(s.Files, target), append(s.locals, local)
	return nil
}

func (s *survey) addFolder(local, target string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(local)
	if err != nil {
		return err
	}
	s.Folders = append(s.Folders, target)
	for _, entry := range entries {
		// Not filepath.Join, which would drop "link/.." before the link is followed.
		child := strings.TrimSuffix(local, "/") + "/" + entry.Name()
		info, err := os.Stat(child)
		if err != nil && entry.Type()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a broken link", child)
		} else if err != nil {
			return err
		}
		if err := s.add(child, path.Join(target, entry.Name()), info, above); err != nil {
			return err
		}
	}
	return nil
}
