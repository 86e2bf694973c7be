package embedded

import (
	"errors"
	"io"
	"os"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/inputs"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func findInputs(spec tracker.Spec, patterns, excludes []string) ([]catalog.File, error) {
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
