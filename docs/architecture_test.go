package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const architecturePage = "docs/architecture.md"

// layers has the depth of each folder that the architecture page lists.
type layers map[string]int

// tableRows returns the cells of the rows under a heading, less the table's head.
func tableRows(t *testing.T, title string) (rows [][]string) {
	_, section, _ := strings.Cut(readPage(t, architecturePage).prose, "\n## "+title+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "|") {
			rows = append(rows, strings.Split(line, "|")[1:])
		}
	}
	if len(rows) < 3 {
		t.Fatalf("%s has no table under %q", architecturePage, title)
	}
	return rows[2:]
}

func readLayers(t *testing.T) layers {
	l, depth := layers{}, 0
	for _, row := range tableRows(t, "The folders") {
		if strings.TrimSpace(row[0]) != "" {
			depth++
		}
		for _, folder := range inlineCode.FindAllStringSubmatch(row[1], -1) {
			l[folder[1]] = depth
		}
	}
	l["."] = depth // it only embeds files
	return l
}

// depthOf returns 0 for a folder that no row covers.
func (l layers) depthOf(folder string) int {
	if parent := path.Dir(folder); l[folder] == 0 && parent != "." {
		return l.depthOf(parent)
	}
	return l[folder]
}

func TestImportsPointDownTheLayers(t *testing.T) {
	l := readLayers(t)
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name() == "node_modules" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		depth := l.depthOf(path.Dir(name))
		if depth == 0 {
			t.Errorf("%s has no row for %s", architecturePage, path.Dir(name))
			return fs.SkipDir
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		check(t, err)
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			check(t, err)
			if folder, ours := strings.CutPrefix(imported, module+"/"); ours && l.depthOf(folder) < depth {
				t.Errorf("%s imports %s, which %s puts in a layer above it", name, folder, architecturePage)
			}
		}
		return nil
	}))
}

func TestArchitectureNamesRealPaths(t *testing.T) {
	for _, title := range []string{"The folders", "One job", "One record"} {
		for _, row := range tableRows(t, title) {
			for _, named := range inlineCode.FindAllStringSubmatch(row[1], -1) {
				if _, err := os.Stat(filepath.Join(root, named[1])); err != nil {
					t.Errorf("%s: %v", architecturePage, err)
				}
			}
		}
	}
}
