package jobspec

import (
	"io"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Place is where a path leads, and how such a path starts.
type Place string

// The places.
const (
	Local Place = ""
	Mesh  Place = "mesh:"
	S3    Place = "s3://"
)

// PlaceOf returns where a path leads.
func PlaceOf(path string) Place {
	for _, place := range []Place{Mesh, S3} {
		if strings.HasPrefix(path, string(place)) {
			return place
		}
	}
	return Local
}

// CheckLocal refuses a path that would make a local folder of another place's prefix.
func CheckLocal(path string) error {
	if PlaceOf(path) != Local || strings.Contains(path, "://") {
		return wire.Errorf(wire.Invalid, "%s is not on this machine, where a local path is wanted", path)
	}
	return nil
}

// Search is some patterns of one input that are looked up together, in one place.
type Search struct {
	Place              Place
	Patterns, Excludes []string

	input int
}

// searchesFor divides the user's patterns among the plan's inputs and the places, in input order.
func searchesFor(p plan.Plan, patterns, excludes []string) (searches []Search, err error) {
	sorted, err := p.Sort(patterns)
	for i, patterns := range sorted {
		input, first := p.AllInputs()[i], len(searches)
		var local []string
		for _, pattern := range patterns {
			search := Search{Place: PlaceOf(pattern), Patterns: []string{pattern}, Excludes: excludes, input: i}
			switch {
			case input.Side && search.Place == Local && isFile(pattern):
				search.Excludes = nil // an exclude that is meant for the data must not take a script
			case !input.Repeats && search.Place == Local:
				// The earlier patterns come along, so that a file that is spelled two ways is read once.
				local = append(local, pattern)
				search.Patterns = slices.Clone(local)
			}
			switch last := len(searches) - 1; {
			case last < first || input.Repeats || searches[last].Place != search.Place || input.Side && search.Place == Local:
				searches = append(searches, search)
			case search.Place == Local:
				searches[last] = search
			default:
				searches[last].Patterns = append(searches[last].Patterns, pattern)
			}
		}
	}
	return searches, err
}

func isFile(path string) bool {
	info, err := inputs.Local.Stat(path)
	return err == nil && !info.Dir
}

// Finder carries out a search. Passed is as for inputs.Find.
type Finder func(Search) (files []catalog.File, passed string, err error)

// Gather adds to submit what find returns for each search, in turn, and describes the job.
func Gather(submit *tracker.Submit, searches []Search, find Finder) (tracker.Outline, error) {
	var firstPassed string
	for i, input := range submit.Spec.Plan.AllInputs() {
		var files []catalog.File
		seen := map[string]bool{}
		for ; len(searches) > 0 && searches[0].input == i; searches = searches[1:] {
			found, passed, err := find(searches[0])
			if err != nil {
				return tracker.Outline{}, err
			}
			if firstPassed == "" && !input.Side {
				firstPassed = passed
			}
			for _, file := range found {
				if input.Repeats || !seen[file.Path] {
					seen[file.Path], files = true, append(files, file)
				}
			}
		}
		submit.AddInput(files)
	}
	outline := submit.Outline()
	outline.PassedOver = firstPassed
	return outline, nil
}

// FindLocal carries out a search on this machine.
func FindLocal(search Search) (_ []catalog.File, passed string, _ error) {
	entries, passed, err := inputs.Find(inputs.Local, search.Patterns, search.Excludes)
	files := make([]catalog.File, len(entries))
	for i, entry := range entries {
		files[i] = catalog.File{Path: entry.Path, Size: entry.Size, Modified: entry.Modified}
	}
	return files, passed, err
}

// MarkWhole sets Whole on a file that is read in place. It opens the file only if that could matter.
func MarkWhole(spec tracker.Spec, file *catalog.File, open func() (io.ReadCloser, error)) error {
	if file.Whole = plan.MustReadWhole(file.Path, nil); file.Whole || !spec.MayCut(file.Size) {
		return nil
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, plan.HeadSize))
	file.Whole = plan.MustReadWhole(file.Path, head)
	return err
}
