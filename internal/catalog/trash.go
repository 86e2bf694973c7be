package catalog

import (
	"path"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// TrashTerm is how long the trash keeps an item, and an interrupted put its blocks.
const TrashTerm = 24 * time.Hour

// purgeShare bounds the names and extents that one command frees.
const purgeShare = 20_000

func (c *Catalog) remove(cmd Remove, now int64) error {
	for _, p := range cmd.Paths {
		if err := CheckPath(p); err != nil {
			return err
		}
		switch it := c.find(p); {
		case it == nil:
			return errNotFound(p)
		case p == "/":
			return wire.Errorf(wire.Invalid, "the root folder cannot be removed")
		case !cmd.Recursive && c.firstChild(it) != nil:
			return wire.Errorf(wire.Failed, "%s is a folder; -r removes it with all that it holds", p)
		}
	}
	if !cmd.SkipTrash {
		c.trash(cmd.Paths, now)
		return nil
	}
	for _, p := range cmd.Paths {
		if it := c.detach(p); it != nil {
			c.discard(it)
		}
	}
	c.purgeDoomed(purgeShare)
	return nil
}

func (c *Catalog) firstChild(parent item) (name []byte) {
	for name := range c.children(parent, "") {
		return name
	}
	return nil
}

// trash moves whatever paths name to the trash, as one removal.
func (c *Catalog) trash(paths []string, now int64) {
	id := c.LastRemoval + 1
	for _, p := range paths {
		if it := c.detach(p); it != nil {
			c.Trash.set(keyOf(id, p), trashValue(now, it))
			c.LastRemoval = id
		}
	}
}

// discard gives up an item that has no name any more, and returns the work
// that it took. A folder is left to purgeDoomed.
func (c *Catalog) discard(it item) (work int) {
	if id, isFolder := it.folder(); isFolder {
		c.Doomed = append(c.Doomed, id)
		return 1
	}
	file := it.entry("", nil).File
	c.unreference(file)
	return max(len(file.Extents), 1)
}

// purgeDoomed empties discarded folders until it has done so much work, and returns what is left of that.
func (c *Catalog) purgeDoomed(work int) int {
	for work > 0 && len(c.Doomed) > 0 {
		last := len(c.Doomed) - 1
		id := c.Doomed[last]
		name := c.firstChild(folderItem(id, 0))
		if name == nil {
			c.Doomed = c.Doomed[:last]
			continue
		}
		key := keyOf(id, string(name))
		value, _ := c.Names.get(key)
		work -= c.discard(value)
		c.Names.delete(key)
	}
	return work
}

// overdue returns the oldest row of the trash, if its time has come.
func (c *Catalog) overdue(now int64) (key []byte, it item) {
	if len(c.Trash) == 0 {
		return nil, nil
	}
	key, value, _ := cutRow(c.Trash[0])
	if removed, it := cutTrashValue(value); Removal(numberOf(key)) <= c.Emptied || now-removed > int64(TrashTerm) {
		return key, it
	}
	return nil, nil
}

// NeedsPurge reports whether a Purge at now would free anything.
func (c *Catalog) NeedsPurge(now int64) bool {
	_, it := c.overdue(now)
	return it != nil || len(c.Doomed) > 0 || len(c.staleUploads(now-int64(TrashTerm))) > 0
}

func (c *Catalog) purge(now int64) {
	for _, key := range c.staleUploads(now - int64(TrashTerm)) {
		c.dropKept(key)
	}
	for work := c.purgeDoomed(purgeShare); work > 0; work = c.purgeDoomed(work) {
		key, it := c.overdue(now)
		if it == nil {
			return
		}
		work -= c.discard(it)
		c.Trash.delete(key)
	}
}

func (c *Catalog) emptyTrash(now int64) {
	c.Emptied = c.LastRemoval
	for _, key := range c.staleUploads(endOfTime) {
		c.dropKept(key)
	}
	c.purge(now)
}

// findTrashed returns what the removal id took from the path p, or nil, and the
// table and key under which it lies.
func (c *Catalog) findTrashed(id Removal, p string) (item, *table, []byte) {
	for top := p; top != "/" && id > c.Emptied; top = path.Dir(top) {
		value, ok := c.Trash.get(keyOf(id, top))
		if !ok {
			continue
		}
		_, it := cutTrashValue(value)
		if top == p {
			return it, &c.Trash, keyOf(id, top)
		}
		it, key := c.descend(it, p[len(top):])
		return it, &c.Names, key
	}
	return nil, nil, nil
}

// InTrash returns, oldest first, what was removed from a path or from below it.
// If there is nothing, it reads the path as a glob. It looks inside removed folders.
func (c *Catalog) InTrash(pattern string) ([]Trashed, error) {
	clean, err := CleanPath(pattern)
	if err != nil {
		return nil, err
	}
	found := c.searchTrash(clean, func(p string, _ item) bool { return Within(p, clean) }, 0)
	if g, isGlob := parseGlob(clean, strings.HasSuffix(pattern, "/")); isGlob && len(found) == 0 {
		found = c.searchTrash(g.base, g.matches, g.depth)
	}
	return found, nil
}

// searchTrash finds the outermost matches, which lie at base or below. Inside a
// removed folder it looks no deeper than depth levels below base.
func (c *Catalog) searchTrash(base string, matches func(string, item) bool, depth int) (found []Trashed) {
	for key, value := range c.Trash.from(keyOf(c.Emptied+1, "")) {
		removed, top := cutTrashValue(value)
		dir, first := string(key[numberSize:]), len(found)
		if Within(base, dir) {
			top, _ = c.descend(top, base[len(dir):])
			dir = base
		}
		if top == nil || !Within(dir, base) {
			continue
		}
		consider := func(p string, it item) {
			if matches(p, it) && (len(found) == first || !Within(p, found[len(found)-1].Path)) {
				found = append(found, Trashed{Usage: c.measure(it, p), ID: Removal(numberOf(key)), Removed: removed})
			}
		}
		if consider(dir, top); len(found) == first {
			for p, it := range c.below(top, dir, depth, "") {
				consider(p, it)
			}
		}
	}
	return found
}
