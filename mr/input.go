package mr

import (
	"cmp"
	"io"
	"regexp"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Input is a set of files that a job reads: the [Job] itself, for those given by
// a plain -i, or the result of [Job.Input].
//
// In every format, files named *.gz, *.bz2, *.zst and *.deflate are decompressed,
// and text that starts with a UTF-16 byte-order mark is decoded.
type Input interface {
	// Lines returns each line without its terminator, keyed by its byte offset
	// in its file. Lines end with LF, CRLF or CR, unless the job is run with
	// --delimiter.
	Lines() Collection[int64, string]

	files() (job *Job, name string)
}

type namedInput struct {
	job  *Job
	name string
}

func (in namedInput) files() (*Job, string) { return in.job, in.name }
func (j *Job) files() (*Job, string)        { return j, "" }

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (j *Job) checkName(what, name string) {
	if !plainName.MatchString(name) {
		j.failf("%s name %s must be 1 to 64 letters, digits, - and _, and start with a letter or digit", what, fields.Quote(name))
	}
}

// Input returns the files that are given as -i name=PATH.
func (j *Job) Input(name string) Input {
	j.checkName("input", name)
	return namedInput{j, name}
}

// Lines returns the lines of the plain input; see [Input].
func (j *Job) Lines() Collection[int64, string] {
	return fromFiles(j, j.newStep("lines", ""), plan.Input{}, nil, flow.Lines(j.config.Delimiter))
}

func (in namedInput) Lines() Collection[int64, string] {
	j := in.job
	return fromFiles(j, j.newStep("lines", ""), plan.Input{Name: in.name}, nil, flow.Lines(j.config.Delimiter))
}

// Delimited is like Lines, for records that end with delimiter.
func Delimited(in Input, delimiter string) Collection[int64, string] {
	job, name := in.files()
	s := job.newStep("records", "")
	if delimiter == "" || len(delimiter) > plan.MaxDelimiter {
		job.failf("%s: the delimiter must have 1 to %d bytes", s.Label, plan.MaxDelimiter)
	}
	format := plan.Input{Name: name, SpansLines: true, Whole: !plan.Config{Delimiter: delimiter}.SplitsFiles()}
	return fromFiles(job, s, format, nil, flow.Lines(delimiter))
}

// KeyValues cuts each line at its first separator, which is a tab if empty. A
// line without one is a key with an empty value.
func KeyValues(in Input, separator string) Collection[string, string] {
	job, name := in.files()
	source := flow.KeyValues(job.config.Delimiter, cmp.Or(separator, "\t"))
	return fromFiles(job, job.newStep("keys and values", ""), plan.Input{Name: name}, nil, source)
}

// LinesPerMap is like Lines, but gives each map task n lines of one file. It
// suits input in which every line stands for much work.
func LinesPerMap(in Input, n int) Collection[int64, string] {
	job, name := in.files()
	s, delimiter := job.newStep("lines", ""), job.config.Delimiter
	if n < 1 {
		job.failf("%s: a map needs at least one line, not %d", s.Label, n)
	}
	return fromFiles(job, s, plan.Input{Name: name, PerMap: int64(n)}, flow.CountLines(delimiter), flow.CountedLines(delimiter))
}

// FixedLength returns records of size bytes each, keyed by their offset. A short
// one at the end of a file is an error.
func FixedLength(in Input, size int) Collection[int64, string] {
	job, name := in.files()
	s := job.newStep("records", "")
	if size < 1 || size > plan.MaxRecord {
		job.failf("%s: a record must have from 1 byte to %d MiB, not %d bytes", s.Label, plan.MaxRecord>>20, size)
	}
	return fromFiles(job, s, plan.Input{Name: name, SpansLines: true}, nil, flow.FixedLength(&s.Step, size))
}

// WholeFiles returns the content of each file, of at most 64 MiB, keyed by its path.
func WholeFiles(in Input) Collection[string, string] {
	job, name := in.files()
	s := job.newStep("files", "")
	return fromFiles(job, s, plan.Input{Name: name, Whole: true}, nil, flow.WholeFiles(&s.Step))
}

// File is what a [Read] function gets: a file's decoded content, from Start to
// the end of the file.
type File struct {
	io.Reader
	Path string
	// Start and End are the offsets between which the call owns the records. They
	// take in the whole file, unless the format is [Splittable].
	Start, End int64

	file *flow.File
}

// Reject reports a bad record that the function can get past. It fails the job
// unless --skip-bad absorbs it. If not, further reads fail.
func (f File) Reject(err error) { f.file.Reject(err) }

// Read returns the records of a format of your own: whatever read emits for each
// file. Its error fails the job. The options are [Splittable] and [Binary].
func Read[K, V any](in Input, read func(File, Out[K, V]) error, options ...Option) Collection[K, V] {
	job, name := in.files()
	s := job.newStep("read", typesOf[K, V]())
	chosen := job.choose(s, forRead, options)
	source := flow.OwnFormat(&s.Step, chosen.binary, func(file *flow.File, emit func(K, V)) error {
		split := file.Split()
		return read(File{Reader: file, Path: split.Path, Start: split.Offset, End: file.End(), file: file}, Out[K, V]{emit})
	})
	return fromFiles(job, s, plan.Input{Name: name, Whole: !chosen.splittable, SpansLines: true}, nil, source)
}
