package embedded

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/inputs"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// findInputs lists the files of each of the job's inputs.
func findInputs(spec tracker.Spec, patterns, excludes []string) (tracker.Submit, error) {
	submit := tracker.Submit{Spec: spec}
	sorted, err := spec.Plan.Sort(patterns)
	if err != nil {
		return submit, err
	}
	for _, patterns := range sorted {
		files, err := findFiles(spec, patterns, excludes)
		if err != nil {
			return submit, err
		}
		submit.AddInput(files)
	}
	return submit, nil
}

// checkSideFiles makes sure that every worker read the same side files.
func checkSideFiles(spec tracker.Spec, files []catalog.File) error {
	for i, input := range spec.Plan.Inputs {
		if !input.Side {
			continue
		}
		for _, file := range files[spec.Files[i].From:spec.Files[i].To] {
			if now, err := inputs.Local.Stat(file.Path); err != nil || now.Size != file.Size || now.Modified != file.Modified {
				return fmt.Errorf("%s changed while the job was reading it", file.Path)
			}
		}
	}
	return nil
}

func findFiles(spec tracker.Spec, patterns, excludes []string) ([]catalog.File, error) {
	entries, err := inputs.Find(inputs.Local, patterns, excludes)
	if err != nil {
		return nil, err
	}
	files := make([]catalog.File, len(entries))
	for i, entry := range entries {
		// A file that stays in one piece anyway need not be opened twice.
		var head []byte
		if spec.MayCut(entry.Size) {
			if head, err = readHead(entry.Path); err != nil {
				return nil, err
			}
		}
		files[i] = catalog.File{Path: entry.Path, Size: entry.Size, Modified: entry.Modified, Whole: plan.MustReadWhole(entry.Path, head)}
	}
	return files, nil
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head := make([]byte, plan.HeadSize)
	n, err := file.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], err
}
