package catalog

import (
	"cmp"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

func (c *Catalog) move(cmd Move, now int64) error {
	if err := CheckSteps(cmd.Steps); err != nil {
		return err
	}
	check, targets := c.newFreeCheck(len(cmd.Steps)), make([]string, len(cmd.Steps))
	for i, step := range cmd.Steps {
		if err := cmp.Or(c.checkStep(step, cmd.Force), check.claim(step.To), check.folder(path.Dir(step.To))); err != nil {
			return err
		}
		targets[i] = step.To
	}
	c.trash(targets, now)
	for _, step := range cmd.Steps {
		it, holder, key := c.source(step)
		it = slices.Clone(it)
		holder.delete(key)
		dir, name := path.Split(step.To)
		c.Names.set(keyOf(c.makeFolder(dir, now), name), it)
	}
	return nil
}

// source returns what a step moves, or nil, and the table and key under which it lies.
func (c *Catalog) source(step Step) (item, *table, []byte) {
	if step.Trash != 0 {
		return c.findTrashed(step.Trash, step.From)
	}
	it, key := c.descend(root, step.From)
	return it, &c.Names, key
}

func (c *Catalog) checkStep(step Step, force bool) error {
	switch it, _, _ := c.source(step); {
	case it == nil && step.Trash != 0:
		return wire.Errorf(wire.NotFound, "%s is no longer in the trash", step.From)
	case it == nil:
		return errNotFound(step.From)
	case step.To == "/":
		return wire.Errorf(wire.Invalid, "the root folder cannot be replaced")
	case !force && c.find(step.To) != nil:
		return Exists(step.To)
	case len(step.To) > len(step.From) && len(step.To)+c.longestBelow(it) > maxPath:
		return wire.Errorf(wire.Invalid, "below %.60q, a path would exceed the limit of %d bytes", step.To, maxPath)
	}
	return nil
}

// longestBelow returns the most bytes that a path below top adds to top's own.
func (c *Catalog) longestBelow(top item) (longest int) {
	for name, it := range c.children(top, "") {
		longest = max(longest, 1+len(name)+c.longestBelow(it))
	}
	return longest
}

// MergeSteps replaces each step that would move a folder onto another by steps
// for its contents, and so on further down.
func (c *Catalog) MergeSteps(steps []Step) (merged []Step) {
	for _, step := range steps {
		if CheckPath(step.From) != nil {
			return steps // for the move to refuse
		}
		it, _, _ := c.source(step)
		from, _ := stat(it, step.From)
		if to, _ := c.Stat(step.To); !from.Folder || !to.Folder {
			merged = append(merged, step)
			continue
		}
		var inner []Step
		for name := range c.children(it, "") {
			inner = append(inner, Step{From: path.Join(step.From, string(name)), To: path.Join(step.To, string(name)), Trash: step.Trash})
		}
		merged = append(merged, c.MergeSteps(inner)...)
	}
	return merged
}

// CheckSteps refuses steps that get in each other's way: no path of a move may
// be, or lie in, another. Paths in the trash are apart from the others.
func CheckSteps(steps []Step) error {
	type end struct {
		trash Removal
		path  string
		step  int
	}
	ends := make([]end, 0, 2*len(steps))
	for i, step := range steps {
		if err := cmp.Or(CheckPath(step.From), CheckPath(step.To)); err != nil {
			return err
		}
		ends = append(ends, end{step.Trash, step.From, i}, end{0, step.To, i})
	}
	slices.SortFunc(ends, func(a, b end) int {
		return cmp.Or(cmp.Compare(a.trash, b.trash), ComparePaths(a.path, b.path), cmp.Compare(a.step, b.step))
	})
	for i := 1; i < len(ends); i++ {
		if outer, inner := ends[i-1], ends[i]; outer.trash == inner.trash && Within(inner.path, outer.path) {
			return errOverlap(steps[outer.step], steps[inner.step])
		}
	}
	return nil
}

func errOverlap(a, b Step) error {
	switch {
	case a == b && a.From == a.To:
		return wire.Errorf(wire.Invalid, "%s cannot be moved onto itself", a.From)
	case a == b:
		return wire.Errorf(wire.Invalid, "%s cannot be moved to %s, since one lies in the other", a.From, a.To)
	case a.To == b.To:
		return wire.Errorf(wire.Invalid, "%s and %s would both become %s", a.From, b.From, a.To)
	}
	return wire.Errorf(wire.Invalid, "%s cannot be moved to %s while %s is moved to %s", a.From, a.To, b.From, b.To)
}
