package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	// root is the repository's folder.
	root   = ".."
	module = "github.com/mrmesh/mrnode"
)

// page is a Markdown file.
type page struct {
	// name is its path from the root.
	name string
	// prose is its text without the blocks.
	prose  string
	blocks []*block
}

// block is a fenced block.
type block struct {
	place, language, text string
	marks                 map[string]string
	// output is the text block that follows it, if one does.
	output *block
}

var (
	fence      = regexp.MustCompile("(?ms)^(?: *<!-- ([^\n]*) -->\n)? *```(\\w*)\n(.*?)^ *```\n")
	knownMarks = []string{"file", "plan", "on a mesh", "fails", "not run"}
)

func readPage(t *testing.T, name string) *page {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	check(t, err)
	text := string(content)
	p := &page{name: name, prose: fence.ReplaceAllString(text, "")}
	previousEnd := -1
	for _, at := range fence.FindAllStringIndex(text, -1) {
		parts := fence.FindStringSubmatch(text[at[0]:at[1]])
		b := &block{place: fmt.Sprintf("%s:%d", name, 1+strings.Count(text[:at[0]], "\n")), language: parts[2], text: parts[3]}
		b.readMarks(t, parts[1])
		if b.language == "text" && at[0] == previousEnd {
			p.blocks[len(p.blocks)-1].output = b
		} else {
			p.blocks = append(p.blocks, b)
		}
		previousEnd = at[1]
	}
	return p
}

func (b *block) readMarks(t *testing.T, comment string) {
	t.Helper()
	b.marks = map[string]string{}
	marks, value, _ := strings.Cut(comment, ": ")
	for mark := range strings.SplitSeq(marks, "; ") {
		if mark != "" && !slices.Contains(knownMarks, mark) {
			t.Fatalf("%s: unknown mark %q", b.place, mark)
		}
		b.marks[mark] = value
	}
}

func (b *block) has(mark string) bool {
	_, found := b.marks[mark]
	return found
}

// readPages returns the pages that match globs from the root.
func readPages(t *testing.T, globs ...string) (pages []*page) {
	t.Helper()
	for _, glob := range globs {
		paths, err := filepath.Glob(filepath.Join(root, glob))
		check(t, err)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", glob)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, strings.TrimPrefix(path, root+"/")))
		}
	}
	return pages
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
