package catalog

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// SuccessMarker is the empty file that marks a folder as a job's output.
const SuccessMarker = "_SUCCESS"

// Hold keeps files alive under a name that is not yet in use, whatever happens
// to their paths. Those of blocks that are new need an open lease.
func (c *Catalog) Hold(name string, blocks []Block, files []File) error {
	if _, taken := c.Holds[name]; taken {
		return wire.Errorf(wire.Exists, "files are already held as %q", name)
	}
	fresh, err := c.checkContent(blocks, files)
	if err != nil {
		return err
	}
	c.addContent(fresh, files)
	c.Holds[name] = slices.Clone(files)
	return nil
}

// Held returns the files that are held under name. The caller must not change them.
func (c *Catalog) Held(name string) ([]File, bool) {
	files, ok := c.Holds[name]
	return files, ok
}

// Release ends a hold, if there is one.
func (c *Catalog) Release(name string) {
	for _, file := range c.Holds[name] {
		c.unreference(file)
	}
	delete(c.Holds, name)
}

// Reserve keeps the folder dir for the output of the job that owner names. It
// must not exist, unless overwrite is set and it holds an earlier job's output.
func (c *Catalog) Reserve(dir, owner string, overwrite bool) error {
	err := c.CheckOutput(dir, overwrite)
	if err == nil {
		c.Reserved[dir] = owner
	}
	return err
}

// CheckOutput says why Reserve would refuse dir, if it would.
func (c *Catalog) CheckOutput(dir string, overwrite bool) error {
	if err := CheckPath(dir); err != nil {
		return err
	}
	for _, other := range slices.Sorted(maps.Keys(c.Reserved)) {
		if Within(dir, other) || Within(other, dir) {
			return errReserved(other, c.Reserved[other])
		}
	}
	if _, exists := c.Stat(dir); exists {
		if !c.isOutput(dir) {
			return wire.Errorf(wire.Exists, "%s already exists, and is not just an earlier job's output", dir)
		}
		if !overwrite {
			return wire.Errorf(wire.Exists, "%s already exists; --overwrite replaces it", dir)
		}
	}
	return c.checkNoFileOn(path.Dir(dir))
}

// isOutput reports whether replacing dir would lose nothing but a job's output.
func (c *Catalog) isOutput(dir string) bool {
	if marker, marked := c.Stat(path.Join(dir, SuccessMarker)); !marked || marker.Folder || dir == "/" {
		return false
	}
	var names []string
	for _, file := range FilesOf(c.Walk(dir)) {
		names = append(names, strings.TrimPrefix(file.Path, dir+"/"))
	}
	return ForeignFile(names) == ""
}

// ForeignFile returns the first of some paths within an output folder that the
// job cannot have written, or "". A job writes the marker, and numbered parts
// there or in subfolders, with one suffix in each folder.
func ForeignFile(names []string) string {
	suffixes := map[string]string{}
	for _, name := range names {
		folder, base := path.Split(name)
		numbered, prefixed := strings.CutPrefix(base, "part-")
		suffix := strings.TrimLeft(numbered, "0123456789")
		if _, seen := suffixes[folder]; !seen && prefixed {
			suffixes[folder] = suffix
		}
		if name != SuccessMarker && (!prefixed || suffix == numbered || suffix != suffixes[folder] || strings.Count(folder, "/") > 1) {
			return name
		}
	}
	return ""
}

// isPart reports whether the last name of a path is one that a job gives its parts.
func isPart(p string) bool {
	name := path.Base(p)
	return name != SuccessMarker && ForeignFile([]string{name}) == ""
}

// CheckLeftovers refuses to copy a job's output over one with other parts, which
// would stay and pass for its own. Both lists hold paths at the destination.
func CheckLeftovers(copied, existing []string) error {
	comes := make(map[string]bool, len(copied))
	for _, p := range copied {
		comes[path.Clean(p)] = true
	}
	for _, p := range existing {
		dir := path.Dir(p)
		if isPart(p) && !comes[path.Clean(p)] && (comes[path.Join(dir, SuccessMarker)] || comes[path.Join(path.Dir(dir), SuccessMarker)]) {
			return wire.Errorf(wire.Exists, "%s is a part of another output, and would be mixed with this one; remove that output, or copy to another place", p)
		}
	}
	return nil
}

// Unreserve gives a reservation up, if there is one.
func (c *Catalog) Unreserve(dir string) { delete(c.Reserved, dir) }

// Publish makes files, whose paths pass ForeignFile, the contents of the reserved
// folder dir. It adds _SUCCESS if files lacks it, and ends the reservation. An
// earlier output goes to the trash.
func (c *Catalog) Publish(dir string, blocks []Block, files []File, now int64) error {
	if _, reserved := c.Reserved[dir]; !reserved {
		return wire.Errorf(wire.Invalid, "%s is not reserved for a job's output", dir)
	}
	names := make(map[string]bool, len(files))
	for _, file := range files {
		if err := CheckPath(dir + "/" + file.Path); err != nil {
			return err
		}
		if names[file.Path] || ForeignFile([]string{file.Path}) != "" {
			return wire.Errorf(wire.Invalid, "%q cannot be a part of %s: it is repeated, or not a part's name", file.Path, dir)
		}
		names[file.Path] = true
	}
	for _, file := range files {
		if folder := path.Dir(file.Path); names[folder] || folder == SuccessMarker {
			return errNotFolder(path.Join(dir, path.Dir(file.Path)))
		}
	}
	fresh, err := c.checkContent(blocks, files)
	if err != nil {
		return err
	}
	c.addContent(fresh, files)
	c.trash([]string{dir}, now)
	named := []File{{Path: path.Join(dir, SuccessMarker)}}
	for _, file := range files {
		file.Path = path.Join(dir, file.Path)
		named = append(named, file)
	}
	c.name(named, now)
	c.Unreserve(dir)
	return nil
}
