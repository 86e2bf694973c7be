package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	inlineCode  = regexp.MustCompile("`([^`]+)`")
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, p := range readPages(t, "*.md", "docs/*.md") {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(p.prose, "code"), -1) {
			path, anchor, _ := strings.Cut(match[1], "#")
			if strings.Contains(path, "://") {
				continue
			}
			target := p.name
			if path != "" {
				target = filepath.Join(filepath.Dir(p.name), path)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s: %v", p.name, match[1], err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", p.name, match[1])
			}
		}
	}
}

// anchors returns the names that GitHub gives to the headings.
func (p *page) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, "README.md")
	for _, p := range readPages(t, "docs/*.md") {
		if !strings.Contains(readme.prose, "]("+p.name+") |") {
			t.Errorf("the README's table lacks %s", p.name)
		}
	}
}
