package inputs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// enter moves to a new folder that holds files, "folders/", "pipes|" and "links>targets".
func enter(t testing.TB, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		name, target, link := strings.Cut(name, ">")
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		switch {
		case err != nil || strings.HasSuffix(name, "/"):
		case link:
			err = os.Symlink(target, name)
		case strings.HasSuffix(name, "|"):
			err = syscall.Mkfifo(strings.TrimSuffix(name, "|"), 0o600)
		default:
			err = os.WriteFile(name, []byte(name), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func enterSample(t *testing.T) {
	enter(t, "in/a", "in/b.txt", "in/_b", "in/.c", "in/d/e.txt", "in/d.txt", "in/d/_logs/f.txt",
		"odd/[a]", "odd/a", "odd/x{", "hidden/_SUCCESS", "empty/", "alias>in/d",
		"loop/f", "loop/g>f", "loop/sub/back>..", "bad/ok", "bad/gone>nowhere", "self>self", "special/pipe|")
}

func TestPatternsFindTheirFiles(t *testing.T) {
	enterSample(t)
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ patterns, excludes, want string }{
		{"in", "", "in/a in/b.txt in/d.txt in/d/e.txt"},
		{"./in//", "", "in/a in/b.txt in/d.txt in/d/e.txt"},
		{"in/**", "", "in/a in/b.txt in/d.txt in/d/e.txt"},
		{"in/d in", "", "in/d/e.txt in/a in/b.txt in/d.txt"},
		{"in/_b in/.c in/d/_logs", "", "in/_b in/.c in/d/_logs/f.txt"},
		{"in/_* in/.?", "", "in/_b in/.c"},
		{"in/**/*.txt", "", "in/b.txt in/d.txt in/d/e.txt"},
		{"in/**/**/_logs/*", "", "in/d/_logs/f.txt"},
		{"in/{d/e.txt,_b,{a,z}}", "", "in/_b in/a in/d/e.txt"},
		{"i?/[a-b]*", "", "in/a in/b.txt"},
		{"in/*/", "", "in/d/e.txt"},
		{"in/*/../a", "", "in/d/../a"},
		{"odd/[a] odd/x{", "", "odd/[a] odd/x{"},
		{`od?/\[a\]`, "", "odd/[a]"},
		{"in/a in/../in/a alias/../a " + here + "/in/a " + here + "/i*/a", "", "in/a"},
		{"alias in/d", "", "alias/e.txt"},
		{"loop", "", "loop/f"},
		{"loop/**/f", "", "loop/f"},
		{"bad/o*", "", "bad/ok"},
		{"bad", "gone", "bad/ok"},
		{"in", "*.txt", "in/a"},
		{"in", "d ./in/a", "in/b.txt in/d.txt"},
		{"in/**/*.txt", "in/d/**", "in/b.txt in/d.txt"},
		{"in/a in/b.txt", "a", "in/b.txt"},
	} {
		entries, _, err := Find(Local, strings.Fields(c.patterns), strings.Fields(c.excludes))
		var paths []string
		for _, entry := range entries {
			paths = append(paths, entry.Path)
			info, err := os.Stat(entry.Path)
			if err != nil || info.Size() != entry.Size || info.ModTime().UnixNano() != entry.Modified {
				t.Errorf("%+v does not describe its file: %v", entry, err)
			}
		}
		if got := strings.Join(paths, " "); err != nil || got != c.want {
			t.Errorf("%q without %q: got %q, %v; want %q", c.patterns, c.excludes, got, err, c.want)
		}
	}
}

func TestAHiddenNameIsReportedIfItMayHoldInput(t *testing.T) {
	enter(t, "in/a.txt", "in/_b.csv", "in/d/e.txt", "in/d/.old/f.txt", "out/part-00000", "out/_SUCCESS", "out/.mrnode-staging-1/x")
	if err := os.WriteFile("out/.keep", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ patterns, excludes, want string }{
		{"in", "", "in/_b.csv"},
		{"in/**/*.txt", "", "in/d/.old"},
		{"in/*.txt", "", ""},
		{"in", "_*", "in/d/.old"},
		{"in ./in/_b.csv in/d/.old/f.txt", "", ""},
		{"in/**/.old/*", "", ""},
		{"out", "", ""},
	} {
		if _, got, err := Find(Local, strings.Fields(c.patterns), strings.Fields(c.excludes)); err != nil || got != c.want {
			t.Errorf("%q without %q: got %q, %v; want %q", c.patterns, c.excludes, got, err, c.want)
		}
	}
}

func TestBadInputsSayWhy(t *testing.T) {
	enterSample(t)
	for _, c := range []struct {
		patterns, excludes string
		kind               wire.Kind
		want               string
	}{
		{"in absent", "", wire.NotFound, `"absent" does not exist`},
		{"in/a/b", "", wire.NotFound, "does not exist"},
		{"in/*.csv", "", wire.NotFound, "matches no files"},
		{"absent/*", "", wire.NotFound, "matches no files"},
		{"empty", "", wire.NotFound, "holds no files"},
		{"hidden", "", wire.NotFound, `such as "hidden/_SUCCESS"`},
		{"hidden/*", "", wire.NotFound, "passed over"},
		{"bad", "", wire.NotFound, `"bad/gone" is a broken link`},
		{"self", "", wire.NotFound, "broken link"},
		{"in", "*", wire.NotFound, "every input file is excluded"},
		{"special", "", wire.Invalid, `"special/pipe" is a pipe`},
		{os.DevNull, "", wire.Invalid, "device"},
		{"in/[", "", wire.Invalid, "not a valid glob"},
		{"in", "{", wire.Invalid, "not a valid glob"},
		{strings.Repeat("{a,b}", 40), "", wire.Invalid, "alternatives"},
	} {
		_, _, err := Find(Local, strings.Fields(c.patterns), strings.Fields(c.excludes))
		if wire.KindOf(err) != c.kind || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s: %s", c.patterns, err, c.kind, c.want)
		}
	}
}

func BenchmarkFind100000Files(b *testing.B) {
	names := make([]string, 100_000)
	for i := range names {
		names[i] = fmt.Sprintf("in/%d/%d.txt", i%100, i)
	}
	enter(b, names...)
	for b.Loop() {
		if entries, _, err := Find(Local, []string{"in/**/*.txt"}, nil); len(entries) != len(names) {
			b.Fatal(len(entries), err)
		}
	}
}
