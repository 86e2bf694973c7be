package chaostests

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var (
	long      = flag.Bool("long", false, "add the slow scenarios, and make 200 seeded runs")
	unguarded = flag.String("unguarded", "", "switch this safeguard off in the nodes, so that tests fail")
	binaries  = flag.String("binaries", "", "use the programs in this folder instead of building them")
	spin      = flag.Bool("spin", false, "only keep a core busy until stdin closes")
)

// scenariosAtOnce exceeds the cores, because scenarios mostly wait.
const scenariosAtOnce = "8"

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", scenariosAtOnce); err != nil {
		log.Fatal(err)
	}
	flag.Parse()
	if *spin {
		go func() {
			for { //nolint:revive,staticcheck // spinning is its purpose
			}
		}()
		_, _ = io.Copy(io.Discard, os.Stdin) // any end of it will do
		return
	}
	if *binaries != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "mrnode-chaos-")
	if err != nil {
		log.Fatal(err)
	}
	*binaries = dir
	if err = buildPrograms(); err == nil {
		m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func buildPrograms() error {
	for _, args := range [][]string{
		{"-tags", "faults", "-o", *binaries, "../cmd/mrnode", "./testdata/job", "./testdata/powercut"},
		{"-o", program("release"), "../cmd/mrnode"},
	} {
		if err := build(args...); err != nil {
			return err
		}
	}
	return nil
}

func build(args ...string) error {
	if output, err := exec.Command("go", append([]string{"build", "-ldflags=-s -w"}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// dependOnSources lists the module's folders. Go's test cache notes that, and
// would otherwise repeat a pass after a change to the programs under test.
var dependOnSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

func program(name string) string { return filepath.Join(*binaries, name) }

func onlyInLongSet(t *testing.T) { onlyInLongSetUnless(t, false) }

func onlyInLongSetUnless(t *testing.T, short bool) {
	if !*long && !short {
		t.Skip("needs -long")
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// replaceFile writes a file so that no reader sees half of it.
func replaceFile(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.WriteFile(path+".new", []byte(content), 0o600), os.Rename(path+".new", path))
}
