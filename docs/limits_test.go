package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// limit matches a figure and the constant that it states, as in
// "64 MiB<!-- internal/plan.MaxRecord -->".
var limit = regexp.MustCompile(`([\d,]+)(?: ([KMGT])iB)?(?: [a-z]+)?<!-- ([\w/]+)\.(\w+) -->`)

func TestLimitsAreThoseOfTheCode(t *testing.T) {
	text := readPage(t, "docs/limits.md").prose
	matches := limit.FindAllStringSubmatch(text, -1)
	if marked := strings.Count(text, "<!--"); marked == 0 || len(matches) != marked {
		t.Errorf("%d comments name a constant, but %d follow a figure", marked, len(matches))
	}
	for _, match := range matches {
		stated, err := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
		check(t, err)
		if unit := match[2]; unit != "" {
			stated <<= 10 * (1 + strings.Index("KMGT", unit))
		}
		constant, found := declarations(t, match[3]).Lookup(match[4]).(*types.Const)
		if !found {
			t.Errorf("%s: there is no such constant", match[0])
		} else if value := constant.Val().ExactString(); value != strconv.FormatInt(stated, 10) {
			t.Errorf("%s: the constant is %s", match[0], value)
		}
	}
}

// declarations reads a package without its imports, which leaves unknown only
// the constants that are made of imported ones.
func declarations(t *testing.T, dir string) *types.Scope {
	paths, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	check(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			check(t, err)
			files = append(files, file)
		}
	}
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	pkg, _ := config.Check(dir, positions, files, nil) // the errors are those of the missing imports
	return pkg.Scope()
}
