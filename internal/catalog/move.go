package catalog

import (
	"cmp"
	"slices"

	"github.com/mrmesh/mrnode/internal/wire"
)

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
