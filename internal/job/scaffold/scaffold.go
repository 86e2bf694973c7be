// Package scaffold owns the job module that "mrnode new" writes.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/mrmesh/mrnode"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// copyDir is where a job module keeps its copy of mr.
const copyDir = "third_party/mrnode"

// The starter is a package of this module, so it is compiled and linted with the rest.
//
//go:embed starter/main.go
var starter string

// Write makes dir, which must be absent or empty, a Go module with a job that
// builds as it is. If that fails, dir is left as it was.
func Write(dir string) error {
	if dir == "" {
		return wire.Errorf(wire.Invalid, "the new job's folder has no name")
	}
	absolute, err := disk.Abs(dir)
	if err != nil {
		return err
	}
	files, err := moduleFiles(jobName(filepath.Base(absolute)))
	if err != nil {
		return err
	}
	existed, err := checkEmpty(dir)
	if err != nil {
		return err
	}
	if err = writeAll(dir, files); err != nil {
		// The first error is the one to report.
		for name := range files {
			top, _, _ := strings.Cut(name, "/")
			_ = os.RemoveAll(filepath.Join(dir, top))
		}
		if !existed {
			_ = os.Remove(dir)
		}
	}
	return err
}

func checkEmpty(dir string) (exists bool, err error) {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return true, wire.Errorf(wire.Exists, "%q exists and is not a folder", dir)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return true, wire.Errorf(wire.Exists, "%q is not empty; a new job needs a folder of its own", dir)
	}
	return true, err
}

func writeAll(dir string, files map[string][]byte) error {
	for name, content := range files {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// moduleFiles returns the new module's files by their paths.
func moduleFiles(name string) (map[string][]byte, error) {
	files := map[string][]byte{
		"main.go": []byte(strings.Replace(starter, `mr.Main("starter"`, fmt.Sprintf("mr.Main(%q", name), 1)),
	}
	err := fs.WalkDir(mrnode.Source, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(file, "_test.go") {
			files[path.Join(copyDir, file)], err = mrnode.Source.ReadFile(file)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	files["go.sum"] = files[copyDir+"/go.sum"]
	files["go.mod"], files[copyDir+"/go.mod"], err = goMods(name, files[copyDir+"/go.mod"])
	return files, err
}
