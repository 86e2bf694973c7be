package catalog

import (
	"maps"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/wire"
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
	if err := c.CheckFree(paths, all.Folders); err != nil {
		return err
	}
	fresh, err := c.checkContent(all.Blocks, all.Files)
	if err != nil {
		return err
	}
	c.addContent(fresh, all.Files)
	for _, dir := range all.Folders {
		c.makeFolder(dir, now)
	}
	for _, file := range all.Files {
		c.name(file, now)
	}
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
	for _, part := range append(l.Staged[:last.Part:last.Part], last) {
		all.Blocks = append(all.Blocks, part.Blocks...)
		all.Files = append(all.Files, part.Files...)
		all.Folders = append(all.Folders, part.Folders...)
	}
	return all, nil
}

// CheckFree says why a put could not make these files and folders, if it could not.
func (c *Catalog) CheckFree(files, folders []string) error {
	check := freeCheck{
		c:        c,
		files:    make(map[string]bool, len(files)),
		folders:  map[string]bool{"/": true},
		reserved: slices.Sorted(maps.Keys(c.Reserved)),
	}
	for _, p := range files {
		if err := check.file(p); err != nil {
			return err
		}
	}
	for _, p := range files {
		if err := check.folder(path.Dir(p)); err != nil {
			return err
		}
	}
	for _, dir := range folders {
		if err := CheckPath(dir); err != nil {
			return err
		}
		if err := check.folder(dir); err != nil {
			return err
		}
	}
	return nil
}

// freeCheck remembers the names that it has passed.
type freeCheck struct {
	c              *Catalog
	files, folders map[string]bool
	reserved       []string // in order, so that every replica gives the same error
}

func (f freeCheck) file(p string) error {
	if err := CheckPath(p); err != nil {
		return err
	}
	if f.files[p] {
		return wire.Errorf(wire.Invalid, "two files would both be put as %s", p)
	}
	f.files[p] = true
	if entry, exists := f.c.Stat(p); exists && entry.Folder {
		return wire.Errorf(wire.Exists, "%s is a folder; to put a file inside, end the path with /", p)
	} else if exists {
		return wire.Errorf(wire.Exists, "%s already exists", p)
	}
	for _, dir := range f.reserved {
		if Within(dir, p) {
			return errReserved(dir, f.c.Reserved[dir])
		}
	}
	return nil
}

func (f freeCheck) folder(dir string) error {
	for ; !f.folders[dir]; dir = path.Dir(dir) {
		if _, isFile := f.c.file(dir); isFile || f.files[dir] {
			return errNotFolder(dir)
		}
		if owner, reserved := f.c.Reserved[dir]; reserved {
			return errReserved(dir, owner)
		}
		f.folders[dir] = true
	}
	return nil
}

func errNotFolder(p string) error { return wire.Errorf(wire.Exists, "%s is a file, not a folder", p) }

func errReserved(dir, owner string) error {
	return wire.Errorf(wire.Exists, "%s is reserved for the output of job %s", dir, owner)
}
