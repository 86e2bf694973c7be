package hadoop

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/streaming"
)

const (
	inputDirKey   = "mapreduce.input.fileinputformat.inputdir"
	recursiveKey  = "mapreduce.input.fileinputformat.input.dir.recursive"
	ignoreDirsKey = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
	// maxListedInputs keeps the variable that lists the inputs well within what Linux lets one hold.
	maxListedInputs = 32 << 10
	// endlessSplit holds any input, and is far enough from overflow to reckon with.
	endlessSplit = 1 << 50
)

var s3Scheme = regexp.MustCompile(`^s3[an]?://`)

// asS3 spells a URI of any of Hadoop's three S3 schemes as "mrnode run" takes it.
// It refuses the properties that would have Hadoop look elsewhere, or encrypt.
func (t *translation) asS3(uri string) (string, bool) {
	if !s3Scheme.MatchString(uri) {
		return "", false
	}
	for _, key := range []string{"fs.s3a.endpoint", "fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm"} {
		if t.Word(key) != "" {
			t.Refuse(key, "not supported: mrnode takes its S3 settings from the AWS_ variables")
		}
	}
	return s3Scheme.ReplaceAllLiteralString(uri, "s3://"), true
}

// jobPath spells a path as "mrnode run" takes it.
func jobPath(p hfs.Path) string {
	if p.IsLocal() {
		return p.Abs
	}
	return string(jobspec.Mesh) + p.Abs
}

func (t *translation) findOutput() error {
	given := t.options.one("output")
	t.job.Detach = t.options.has("background")
	t.spec.MeshURI, t.spec.LocalURI = "hdfs://", "file:"
	if uri, ok := t.asS3(given); ok {
		t.job.Output, t.outputURI = uri, given
		return nil
	}
	p, err := t.names.Parse(given)
	if err != nil {
		return usagef("-output: %w", err)
	}
	if t.job.Detach && p.IsLocal() {
		return usagef("-background needs an -output that is not local")
	}
	t.job.Output, t.outputURI = jobPath(p), p.URI()
	if _, err := p.Stat(); err == nil {
		return fmt.Errorf("Output directory %s already exists", p.URI()) //nolint:staticcheck // Hadoop's words
	} else if !hfs.IsMissing(err) {
		return err
	}
	return nil
}

func (t *translation) subdirs() hfs.Subdirs {
	switch {
	case t.Bool(recursiveKey, false):
		return hfs.EnterSubdirs
	case t.Bool(ignoreDirsKey, false):
		return hfs.IgnoreSubdirs
	}
	return hfs.RefuseSubdirs
}

// findInputs leaves the listing of S3 to the job, and puts its objects last.
func (t *translation) findInputs() error {
	var patterns []hfs.Path
	var uris, inS3 []string
	for _, given := range hfs.SplitList(strings.Join(t.options["input"], ",")) {
		if uri, ok := t.asS3(given); ok {
			uris, inS3 = append(uris, given), append(inS3, uri)
			continue
		}
		p, err := t.names.Parse(given)
		if err != nil {
			return usagef("-input: %w", err)
		}
		uris, patterns = append(uris, p.URI()), append(patterns, p)
	}
	if len(inS3) > 0 && t.subdirs() == hfs.IgnoreSubdirs {
		t.Refuse(ignoreDirsKey, "not supported in S3, where a directory is read with all below it")
	}
	if listed := strings.Join(uris, ","); len(listed) <= maxListedInputs {
		t.Set(inputDirKey, listed)
	}
	input, err := hfs.FindInput(patterns, t.subdirs())
	if err != nil {
		return err
	}
	for _, root := range input.Roots {
		t.job.Inputs = append(t.job.Inputs, jobPath(root))
	}
	t.job.Inputs = append(t.job.Inputs, inS3...)
	t.chooseSplits(input.Files, len(inS3) == 0)
	t.spec.Input.None = len(t.job.Inputs) == 0
	return checkCodecs(input.Files)
}

// checkCodecs refuses files that Hadoop would decompress and the job would read as they are.
func checkCodecs(files []hfs.Entry) error {
	for _, file := range files {
		if suffix := path.Ext(file.Name); slices.Contains(hfs.JavaCodecs, suffix) {
			return refusef("%s: mrnode cannot read %s files", file.URI(), suffix)
		}
	}
	return nil
}

// chooseSplits leaves their size to the tracker, unless a property states it.
func (t *translation) chooseSplits(files []hfs.Entry, allKnown bool) {
	input := &t.spec.Input
	if input.LinesPerMap > 0 {
		return
	}
	if input.Combine {
		t.job.SplitSize = min(cmp.Or(t.Size("mapreduce.input.fileinputformat.split.maxsize"), endlessSplit), endlessSplit)
		return
	}
	var total, largest int64
	for _, file := range files {
		total, largest = total+file.Size, max(largest, file.Size)
	}
	least := t.Size("mapreduce.input.fileinputformat.split.minsize")
	maps := t.Int("mapreduce.job.maps", 0, 0, math.MaxInt32)
	switch {
	case allKnown && least >= max(largest, 2):
		input.Unsplit = true
	case maps > 0 && (least <= 1 || total/maps >= least):
		input.Maps = int(maps)
	case least > 1:
		t.job.SplitSize = min(least, endlessSplit)
	}
}

// findFiles lists what the commands find in their working directory.
func (t *translation) findFiles() error {
	inDefault, local := t.names, t.names.Local()
	lists := []struct {
		where   string
		paths   []string
		names   hfs.Namespace
		archive bool
	}{
		{"-files", t.Files, local, false},
		{"-archives", t.Archives, local, true},
		{"-file", t.options["file"], local, false},
		{"-cacheFile", t.options["cacheFile"], inDefault, false},
		{"-cacheArchive", t.options["cacheArchive"], inDefault, true},
		{"mapreduce.job.cache.files", t.List("mapreduce.job.cache.files"), inDefault, false},
		{"mapreduce.job.cache.archives", t.List("mapreduce.job.cache.archives"), inDefault, true},
	}
	for _, list := range lists {
		for _, given := range list.paths {
			if err := t.addFiles(list.names, given, list.archive); err != nil {
				return fmt.Errorf("%s: %w", list.where, err)
			}
		}
	}
	return nil
}

// addFiles takes PATH or PATH#NAME.
func (t *translation) addFiles(names hfs.Namespace, given string, archive bool) error {
	given, link, _ := strings.Cut(given, "#")
	if uri, ok := t.asS3(given); ok {
		return t.addFile(streaming.File{Path: uri, Name: cmp.Or(link, path.Base(uri)), Archive: archive})
	}
	matches, err := findShipped(names, given)
	if err != nil {
		return err
	}
	for _, match := range matches {
		if err := t.addFile(streaming.File{Path: jobPath(match.Path), Name: cmp.Or(link, match.Name), Archive: archive}); err != nil {
			return err
		}
	}
	return nil
}

// findShipped takes a path as it is, or else as a glob or with %20 for a space, as in a URI.
func findShipped(names hfs.Namespace, given string) ([]hfs.Entry, error) {
	p, err := names.Parse(given)
	if err != nil {
		return nil, withCode(err, exitFailed)
	}
	if entry, err := p.Stat(); !hfs.IsMissing(err) {
		return []hfs.Entry{entry}, err
	}
	if matches, err := p.Glob(); err != nil || len(matches) > 0 {
		return matches, err
	}
	if unescaped, err := url.PathUnescape(given); err == nil && unescaped != given {
		return findShipped(names, unescaped)
	}
	return nil, exitError{fmt.Errorf("File %s does not exist", p.URI()), exitNoFile} //nolint:staticcheck // Hadoop's words
}

func (t *translation) addFile(file streaming.File) error {
	files := &t.spec.Files
	at := slices.IndexFunc(*files, func(other streaming.File) bool { return other.Name == file.Name })
	if at < 0 {
		*files = append(*files, file)
	} else if (*files)[at] != file {
		return refusef("%s and %s would both be called %s; give one another name with #NAME", (*files)[at].Path, file.Path, file.Name)
	}
	return nil
}
