package catalog

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

func (c *Catalog) stage(part Put) error {
	l, err := c.lease(part.Lease)
	switch {
	case err != nil:
		return err
	case part.Part > len(l.Staged):
		return errPartMissing
	case part.Part == len(l.Staged): // an earlier number is a repeat
		l.Staged = append(l.Staged, part)
	}
	return nil
}

var errPartMissing = wire.Errorf(wire.Invalid, "a part of the upload's list of files is missing")

func (c *Catalog) put(last Put, now int64) error {
	all, err := c.assemble(last)
	if err != nil {
		return err
	}
	paths := make([]string, len(all.Files))
	for i, file := range all.Files {
		paths[i] = file.Path
	}
	taken, err := c.CheckPut(paths, all.Folders)
	if err != nil {
		return err
	}
	if len(taken) > 0 && !last.Force {
		return Exists(taken[0].Path)
	}
	fresh, err := c.checkContent(all.Blocks, all.Files)
	if err != nil {
		return err
	}
	c.addContent(fresh, all.Files)
	c.dropKept(last.Resumes)
	paths = paths[:0]
	for _, file := range taken {
		paths = append(paths, file.Path)
	}
	c.trash(paths, now)
	for _, dir := range all.Folders {
		c.makeFolder(dir, now)
	}
	c.name(all.Files, now)
	c.Turn += uint64(max(len(fresh)-1, 0)) // opening the lease took the first block's turn
	c.CloseLease(last.Lease)
	return nil
}

// assemble joins an upload's staged parts and its last.
func (c *Catalog) assemble(last Put) (Put, error) {
	var all Put
	l, err := c.lease(last.Lease)
	if err != nil {
		return all, err
	}
	if last.Part != len(l.Staged) {
		return all, errPartMissing
	}
	parts, files := slices.Concat(l.Staged, []Put{last}), 0
	for _, part := range parts {
		files += len(part.Files)
	}
	all.Files = make([]File, 0, files)
	for _, part := range parts {
		all.Blocks = append(all.Blocks, part.Blocks...)
		all.Files = append(all.Files, part.Files...)
		all.Folders = append(all.Folders, part.Folders...)
	}
	return all, nil
}

func (c *Catalog) mkdir(folders []string, now int64) error {
	if _, err := c.CheckPut(nil, folders); err != nil {
		return err
	}
	for _, dir := range folders {
		c.makeFolder(dir, now)
	}
	return nil
}

// CheckPut says why not even a forced put could make these files and folders.
// If it could, it returns the files that would be replaced.
func (c *Catalog) CheckPut(files, folders []string) (taken []File, err error) {
	check, names := c.newFreeCheck(len(files)), finder{c: c}
	for _, p := range files {
		if err := check.claim(p); err != nil {
			return nil, err
		}
		if entry, exists := stat(names.find(p), p); entry.Folder {
			return nil, wire.Errorf(wire.Exists, "%s is a folder; to put a file inside, end the path with /", p)
		} else if exists {
			taken = append(taken, entry.File)
		}
	}
	for _, p := range files {
		if err := check.folder(p[:max(strings.LastIndexByte(p, '/'), 1)]); err != nil {
			return nil, err
		}
	}
	for _, dir := range folders {
		if err := CheckPath(dir); err != nil {
			return nil, err
		}
		if err := check.folder(dir); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// freeCheck remembers the names that it has passed.
type freeCheck struct {
	c                *Catalog
	claimed, folders map[string]bool
	reserved         []string // in order, so that every replica gives the same error
}

func (c *Catalog) newFreeCheck(claims int) freeCheck {
	return freeCheck{c: c, claimed: make(map[string]bool, claims), folders: map[string]bool{"/": true}, reserved: slices.Sorted(maps.Keys(c.Reserved))}
}

// claim checks that p may be made or replaced, as far as other claims and jobs go.
func (f freeCheck) claim(p string) error {
	if err := CheckPath(p); err != nil {
		return err
	}
	if f.claimed[p] {
		return wire.Errorf(wire.Invalid, "two files would both be put as %s", p)
	}
	f.claimed[p] = true
	for _, dir := range f.reserved {
		if Within(dir, p) {
			return errReserved(dir, f.c.Reserved[dir])
		}
	}
	return nil
}

// folder checks that dir is a folder that can take new names, or may become one.
func (f freeCheck) folder(dir string) error {
	if f.folders[dir] {
		return nil
	}
	if err := f.c.checkNoFileOn(dir); err != nil {
		return err
	}
	for ; !f.folders[dir]; dir = path.Dir(dir) {
		if f.claimed[dir] {
			return errNotFolder(dir)
		}
		if owner, reserved := f.c.Reserved[dir]; reserved {
			return errReserved(dir, owner)
		}
		f.folders[dir] = true
	}
	return nil
}

// checkNoFileOn refuses dir if it, or anything on the way to it, is a file.
func (c *Catalog) checkNoFileOn(dir string) error {
	it, end := root, 0
	for name := range strings.SplitSeq(dir[1:], "/") {
		end += 1 + len(name)
		if it, _ = c.descend(it, name); it == nil {
			break
		}
		if _, isFolder := it.folder(); !isFolder {
			return errNotFolder(dir[:end])
		}
	}
	return nil
}

// Exists is the error for a name that is taken.
func Exists(p string) error {
	return wire.Errorf(wire.Exists, "%s already exists; --force replaces it", p)
}

func errNotFolder(p string) error { return wire.Errorf(wire.Exists, "%s is a file, not a folder", p) }

func errReserved(dir, owner string) error {
	return wire.Errorf(wire.Exists, "%s is reserved for the output of job %s", dir, owner)
}
