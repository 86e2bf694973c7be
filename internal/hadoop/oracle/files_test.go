package oracle

import (
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/hadoop/conf"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/plan"
)

// linesQuestion has Hadoop read a file whole, and mrnode in small splits.
func linesQuestion(t *testing.T, rng *rand.Rand) question {
	delimiter := pick(rng, "", "", "", "|", "ab", "\r\n", "é", "\n\n", "aab")
	content := pick(rng, "", "", "\ufeff") + some(rng, 25, "a", "a", "b", "|", "\n", "\n", "\r", "\r\n", "é", "\ufeff", "\x00", "\xe9")
	size, step := int64(len(content)), int64(1+rng.IntN(12))
	if !(plan.Config{Delimiter: delimiter}).SplitsFiles() {
		step = size + 1
	}
	open := func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content[offset : offset+length])), nil
	}
	var ours []string
	reader := lines.NewReader(delimiter)
	for start := int64(0); start < size; start += step {
		reader.Start(plan.Split{Offset: start, Length: min(step, size-start), FileSize: size}, open, 0)
		for offset, text, ok := reader.Next(); ok; offset, text, ok = reader.Next() {
			ours = append(ours, strconv.FormatInt(offset, 10), text)
		}
		must(t, reader.Err())
	}
	return expects(ours, "lines", delimiter, content)
}

func plantTree(t *testing.T, folder string) string {
	tree := filepath.Join(folder, "tree")
	for _, name := range []string{
		"a/1", "a/2", "a/_3", "a/.4", "b/1", "b/a/1", "b/a/b/2", "b/_c/1", "_d/1", "_d/a/2", "c1", "c2", "c*", "ab/_1", "e/", "b/e/",
	} {
		must(t, os.MkdirAll(filepath.Dir(tree+"/"+name), 0o777))
		if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(filepath.Join(tree, name), []byte("x"), 0o666))
		}
	}
	return tree
}

func inputsQuestion(t *testing.T, rng *rand.Rand, tree string) question {
	glob := func() string {
		text := pick(rng, "a", "b", "b", "*", "**", "?", "_d", "e", "ab", "c1", "c*", `c\*`, "[a-b]", "[^a]", "[!b]*", "{a,b}", "{a,c{1,2}}", "{a/1,b/a}", "{a,a}", "z")
		return text + some(rng, rng.IntN(3), "/*", "/*", "/**", "/a", "/1", "/_3", "/[12]", "/{1,a}", "/")
	}
	list := glob()
	if rng.IntN(4) == 0 {
		list += "," + glob()
	}
	subdirs := hfs.Subdirs(rng.IntN(3))
	property := map[hfs.Subdirs]string{
		hfs.RefuseSubdirs: "nothing",
		hfs.IgnoreSubdirs: "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
		hfs.EnterSubdirs:  "mapreduce.input.fileinputformat.input.dir.recursive",
	}[subdirs]
	var patterns []hfs.Path
	for _, text := range hfs.SplitList(list) {
		p, err := hfs.Namespace{}.Parse("file://" + tree + "/" + text)
		must(t, err)
		patterns = append(patterns, p)
	}
	input, err := hfs.FindInput(patterns, subdirs)
	if err != nil {
		return expects([]string{"fails"}, "inputs", property, list)
	}
	var ours []string
	for _, file := range input.Files {
		ours = append(ours, strings.TrimPrefix(file.Abs, tree+"/"))
	}
	slices.Sort(ours)
	return expects(ours, "inputs", property, list)
}

func renameQuestions() (all []question) {
	for _, old := range slices.Sorted(maps.Keys(conf.NewNames)) {
		all = append(all, expects([]string{"same"}, "rename", old, conf.NewNames[old]))
	}
	return all
}
