package docs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"testing"
)

// planImports are the packages that a plan block may use beside mr.
var planImports = []string{"encoding/xml", "errors", "fmt", "io", "os", "slices", "strconv", "strings", "time"}

// programs has the paths of what the examples run.
type programs struct {
	mrnode string
	plans  map[*block]string
}

// buildPrograms makes them all with one go command, to which an overlay shows
// each plan block as a package of this module.
func buildPrograms(t *testing.T, pages []*page) programs {
	dir := t.TempDir()
	clone, err := filepath.Abs(root)
	check(t, err)
	built := programs{mrnode: filepath.Join(dir, "mrnode"), plans: map[*block]string{}}
	overlayPath, overlay := filepath.Join(dir, "overlay.json"), map[string]string{}
	args := []string{"build", "-C", clone, "-ldflags=-s -w", "-overlay", overlayPath, "-o", dir, "./cmd/mrnode"}
	for _, p := range pages {
		for _, b := range p.blocks {
			if b.has("plan") {
				name := fmt.Sprint("plan", len(built.plans))
				source := filepath.Join(dir, name+".go")
				check(t, os.WriteFile(source, []byte(planProgram(b)), 0o666))
				overlay[filepath.Join(clone, "docs", name, "main.go")] = source
				built.plans[b] = filepath.Join(dir, name)
				args = append(args, "./docs/"+name)
			}
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	check(t, err)
	check(t, os.WriteFile(overlayPath, text, 0o666))
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return built
}

func planProgram(b *block) string {
	source := fmt.Sprintf("package main\n\nimport %q\n", module+"/mr")
	for _, pkg := range planImports {
		if regexp.MustCompile(`\b` + path.Base(pkg) + `\.[A-Z]`).MatchString(b.text) {
			source += fmt.Sprintf("import %q\n", pkg)
		}
	}
	return source + fmt.Sprintf("\nfunc main() { mr.Main(%q, func(job *mr.Job) {\n//line %s\n\n\n%s}) }\n", b.marks["plan"], b.place, b.text)
}
