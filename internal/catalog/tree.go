package catalog

import (
	"cmp"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/wire"
)

// Entry is a file, or a folder with only its Path and Modified.
type Entry struct {
	File
	Folder bool
}

// NotFound is the error for a path that names nothing.
func NotFound(p string) error {
	return wire.Errorf(wire.NotFound, "%s: no such file or folder in the mesh", p)
}

// Stat returns what the clean path p names.
func (c *Catalog) Stat(p string) (Entry, bool) {
	if f, ok := c.Folders[p]; ok {
		return Entry{File: File{Path: p, Modified: f.Modified}, Folder: true}, true
	}
	file, ok := c.file(p)
	return Entry{File: file}, ok
}

func (c *Catalog) file(p string) (File, bool) {
	parent, ok := c.Folders[path.Dir(p)]
	if !ok {
		return File{}, false
	}
	file, ok := parent.Files[path.Base(p)]
	file.Path = p
	return file, ok
}

// List returns what lies directly in the folder dir, by name.
func (c *Catalog) List(dir string) []Entry {
	f, ok := c.Folders[dir]
	if !ok {
		return nil
	}
	entries := make([]Entry, 0, len(f.Files)+len(f.subfolders))
	for name, file := range f.Files {
		file.Path = path.Join(dir, name)
		entries = append(entries, Entry{File: file})
	}
	for name := range f.subfolders {
		entry, _ := c.Stat(path.Join(dir, name))
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return entries
}

// Walk returns everything below the folder dir, each folder before its contents.
func (c *Catalog) Walk(dir string) []Entry { return c.appendBelow(nil, dir, maxPath) }

func (c *Catalog) appendBelow(entries []Entry, dir string, depth int) []Entry {
	for _, entry := range c.List(dir) {
		if entries = append(entries, entry); entry.Folder && depth > 1 {
			entries = c.appendBelow(entries, entry.Path, depth-1)
		}
	}
	return entries
}

func (c *Catalog) makeFolder(dir string, now int64) *folder {
	f, ok := c.Folders[dir]
	if !ok {
		f = newFolder(now)
		c.Folders[dir] = f
		c.makeFolder(path.Dir(dir), now).subfolders[path.Base(dir)] = struct{}{}
	}
	return f
}

// name enters a file whose references are already counted.
func (c *Catalog) name(file File, now int64) {
	p := file.Path
	file.Path, file.Modified = "", now
	c.makeFolder(path.Dir(p), now).Files[path.Base(p)] = file
}

func (c *Catalog) remove(cmd Remove) error {
	for _, p := range cmd.Paths {
		if err := CheckPath(p); err != nil {
			return err
		}
		f, isFolder := c.Folders[p]
		switch _, exists := c.Stat(p); {
		case !exists:
			return NotFound(p)
		case p == "/":
			return wire.Errorf(wire.Invalid, "the root folder cannot be removed")
		case isFolder && !cmd.Recursive && len(f.Files)+len(f.subfolders) > 0:
			return wire.Errorf(wire.Failed, "%s is a folder; -r removes it with all that it holds", p)
		}
	}
	for _, p := range cmd.Paths {
		c.unname(p)
	}
	return nil
}

// unname removes whatever p names, if anything.
func (c *Catalog) unname(p string) {
	if file, ok := c.file(p); ok {
		c.unreference(file)
		delete(c.Folders[path.Dir(p)].Files, path.Base(p))
		return
	}
	f, ok := c.Folders[p]
	if !ok {
		return
	}
	for _, file := range f.Files {
		c.unreference(file)
	}
	for name := range f.subfolders {
		c.unname(path.Join(p, name))
	}
	delete(c.Folders, p)
	delete(c.Folders[path.Dir(p)].subfolders, path.Base(p))
}

// FilesOf returns the entries that are not folders.
func FilesOf(entries []Entry) []File {
	var files []File
	for _, entry := range entries {
		if !entry.Folder {
			files = append(files, entry.File)
		}
	}
	return files
}
