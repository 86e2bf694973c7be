package catalog

import (
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Entry is a file, or a folder with only its Path and Modified.
type Entry struct {
	File
	Folder bool `cbor:",omitempty"`
}

func errNotFound(p string) error {
	return wire.Errorf(wire.NotFound, "%s: no such file or folder in the mesh", p)
}

const anyDepth = math.MaxInt

var root = folderItem(0, 0)

// descend follows a relative path from top. It returns what is there and its key, or nil.
func (c *Catalog) descend(top item, relative string) (it item, key []byte) {
	it = top
	for name := range strings.FieldsFuncSeq(relative, func(r rune) bool { return r == '/' }) {
		id, isFolder := it.folder()
		if !isFolder {
			return nil, nil
		}
		key = keyOf(id, name)
		if it, _ = c.Names.get(key); it == nil {
			return nil, nil
		}
	}
	return it, key
}

// find returns what the clean path p names, or nil.
func (c *Catalog) find(p string) item {
	it, _ := c.descend(root, p)
	return it
}

// finder is find for many paths, quickest when neighbours follow each other.
// No folder may be made, moved or removed while it is in use.
type finder struct {
	c      *Catalog
	dir    string
	parent item
}

func (f *finder) find(p string) item {
	dir, name := path.Split(p)
	if dir != f.dir {
		f.dir, f.parent = dir, slices.Clone(f.c.find(dir))
	}
	if f.parent == nil {
		return nil
	}
	it, _ := f.c.descend(f.parent, name)
	return it
}

func stat(it item, p string) (Entry, bool) {
	if it == nil {
		return Entry{}, false
	}
	return it.entry(p, nil), true
}

// Stat returns what the clean path p names.
func (c *Catalog) Stat(p string) (Entry, bool) { return stat(c.find(p), p) }

// children yields the names in a folder from the name start on. For a file or
// nil it yields nothing.
func (c *Catalog) children(parent item, start string) iter.Seq2[[]byte, item] {
	return func(yield func([]byte, item) bool) {
		if parent == nil {
			return
		}
		if id, isFolder := parent.folder(); isFolder {
			for key, value := range c.Names.from(keyOf(id, start)) {
				if folderID(numberOf(key)) != id || !yield(key[numberSize:], value) {
					return
				}
			}
		}
	}
}

// below yields what lies up to depth levels below top, whose path is dir, in the
// order of ComparePaths. It starts behind the path after.
func (c *Catalog) below(top item, dir string, depth int, after string) iter.Seq2[string, item] {
	return func(yield func(string, item) bool) { c.walk(top, dir, depth, after, yield) }
}

func (c *Catalog) walk(top item, dir string, depth int, after string, yield func(string, item) bool) bool {
	prefix, start := strings.TrimSuffix(dir, "/")+"/", ""
	if rest, inside := strings.CutPrefix(after, prefix); inside {
		start, _, _ = strings.Cut(rest, "/")
	}
	for name, it := range c.children(top, start) {
		p := prefix + string(name)
		if after != "" && ComparePaths(p, after) > 0 {
			after = ""
		}
		if after == "" && !yield(p, it) {
			return false
		}
		if it[0]&folderFlag != 0 && depth > 1 && !c.walk(it, p, depth-1, after, yield) {
			return false
		}
	}
	return true
}

// Page bounds a listing. The zero value asks for everything.
type Page struct {
	// After is the last path of the page before.
	After string
	Limit int
}

// collect returns the page's entries, and whether more follow.
func (p Page) collect(items iter.Seq2[string, item]) (entries []Entry, more bool) {
	for name, it := range items {
		if p.Limit > 0 && len(entries) == p.Limit {
			return entries, true
		}
		entries = append(entries, it.entry(name, nil))
	}
	return entries, false
}

// List returns what lies directly in the folder dir, by name, and whether more follows.
func (c *Catalog) List(dir string, page Page) (entries []Entry, more bool) {
	return page.collect(c.below(c.find(dir), dir, 1, page.After))
}

// Walk returns everything below the folder dir, each folder before its contents.
func (c *Catalog) Walk(dir string) []Entry {
	entries, _ := Page{}.collect(c.below(c.find(dir), dir, anyDepth, ""))
	return entries
}

// Measure adds up what the clean path p names, which must exist.
func (c *Catalog) Measure(p string) Usage { return c.measure(c.find(p), p) }

func (c *Catalog) measure(top item, p string) Usage {
	usage := Usage{Path: p, Folder: top[0]&folderFlag != 0}
	var room []Extent
	var add func(item)
	add = func(it item) {
		entry := it.entry("", room[:0])
		if room = entry.Extents; entry.Folder {
			usage.Folders++
			for _, child := range c.children(it, "") {
				add(child)
			}
			return
		}
		usage.Files, usage.Size = usage.Files+1, usage.Size+entry.Size
		for _, extent := range entry.Extents {
			usage.Stored += extent.Length * int64(c.Blocks[extent.Block].Replicas)
		}
	}
	add(top)
	return usage
}

// makeFolder makes dir and its parents, of which none may be a file.
func (c *Catalog) makeFolder(dir string, now int64) (id folderID) {
	for name := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		key := keyOf(id, name)
		if value, exists := c.Names.get(key); exists {
			id, _ = item(value).folder()
			continue
		}
		c.LastFolder++
		id = c.LastFolder
		c.Names.set(key, folderItem(id, now))
	}
	return id
}

// name enters files whose references are already counted, and whose paths are free.
func (c *Catalog) name(files []File, now int64) {
	var lastDir string
	var parent folderID
	var hint position
	for _, file := range files {
		dir, name := path.Split(file.Path)
		if dir != lastDir {
			lastDir, parent, hint = dir, c.makeFolder(dir, now), position{}
		}
		hint = c.Names.setNear(hint, keyOf(parent, name), fileItem(file, now))
	}
}

// detach takes the name p away, and returns what it named, or nil. What lies in
// a folder stays there.
func (c *Catalog) detach(p string) item {
	it, key := c.descend(root, p)
	if it != nil {
		it = slices.Clone(it)
		c.Names.delete(key)
	}
	return it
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
