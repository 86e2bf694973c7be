// Package streaming owns jobs whose steps are other programs, which take lines on
// stdin and give lines on stdout. It is a built-in job of every node: a front end
// describes the job in a [Spec], which travels as the job's one parameter.
package streaming

import (
	"encoding/base64"
	"fmt"
	"math"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	// Name is the built-in's name.
	Name = "stream"
	// Param is the name of its parameter.
	Param = "spec"
	// AutoReducers lets the tracker choose the number of reducers from the data.
	AutoReducers = -1
	// AnyAmount lets a command leave all of its input unread.
	AnyAmount = math.MaxInt64
)

// Spec is a streaming job. An empty separator is a tab.
type Spec struct {
	Input Input
	// A Mapper or Reducer without a command passes its records on.
	Mapper, Reducer Step
	// Combiner, if it has a command, runs in the maps under the Reducer's rules.
	Combiner Command
	// MapOnly writes the mapper's records as they come, without a shuffle.
	MapOnly bool
	// Aggregate puts Hadoop's "aggregate" in the place of the reducer and combiner.
	Aggregate bool
	// Reducers is their number or AutoReducers. Zero means --reducers, or else one.
	Reducers int
	// Rejoin cuts every line into a key and a value, and joins them again with the
	// next separator, so that a line that had none gains one. Otherwise lines stay
	// as they are, and a separator only says where a key ends.
	Rejoin bool
	Keys   Keys
	Output Output

	Files []File
	// Unshipped has words of the commands that name files on the client which are
	// not in Files. They explain a failure.
	Unshipped []string

	// Properties enter the environment with "_" for all but letters and digits.
	// The task's own variables come next, and then Env, which holds NAME=VALUE.
	Properties map[string]string
	Env        []string
	// JobID is like job_1700000000000_0001. By default it is made from the time.
	JobID string
	// In the variable that names a map's file, MeshURI takes the place of "mesh:"
	// and LocalURI comes before a local path. Either may be empty.
	MeshURI, LocalURI string
	// ReporterPrefix starts the lines on stderr that count or set the status. By
	// default it is "reporter:".
	ReporterPrefix string
}

// Command is a program to run. At most one field is set.
type Command struct {
	// Shell is a command line, which runs with pipefail.
	Shell string
	// Argv needs no shell. Its first word is sought in the task's folder, then in PATH.
	Argv []string
}

// Step is a command with the rules of its lines.
type Step struct {
	Command
	// InSeparator stands between key and value on stdin. KeyOnlyIn leaves out both
	// it and the value.
	InSeparator string
	KeyOnlyIn   bool
	// A key on stdout ends at the KeyFields-th OutSeparator, by default the first.
	// With KeyOnlyOut it is the whole line, and gains no separator in a part.
	OutSeparator string
	KeyFields    int
	KeyOnlyOut   bool

	// GoodExits are exit codes that count as 0 does. AnyExit makes all of them so.
	GoodExits []int
	AnyExit   bool
	// MayLeave is how many bytes of its input the command may leave unread.
	MayLeave int64
}

// Format is a way to find the records in a file.
type Format uint8

// The formats. A record's key is its offset, unless they say otherwise.
const (
	Lines     Format = iota // ended as --delimiter says
	KeyValues               // lines that are cut at Input.Separator
	Fixed                   // Input.Length bytes each
	XML                     // from Input.Begin through Input.End, as a key with an empty value
	CSV                     // rows, as JSON objects
	JSONLines               // lines that are not blank, each checked
	Whole                   // no records: a mapper gets all of one file's bytes
)

// Input says what the mappers read.
type Input struct {
	Format Format
	// Keyed puts each record's key before its value on the mapper's stdin.
	Keyed bool
	// LinesPerMap, if positive, gives each map that many Lines of one file.
	LinesPerMap int64
	Length      int
	// For CSV an empty Separator is found from the header, and Columns stand for one.
	Separator  string
	Columns    []string
	Begin, End string

	// Maps, if positive, is about how many maps there should be.
	Maps int
	// Apart gives each split a task, and so a part if the job is MapOnly.
	Apart bool
	// Unsplit gives each file to one mapper.
	Unsplit bool
	// Combine lets one mapper process read all the files of its task.
	Combine bool
	// Repeats reads a file once for each -i that matches it.
	Repeats bool
	// None starts no mapper, whatever files the job is given.
	None bool
}

// Partitioner is a way to choose a key's reducer.
type Partitioner uint8

// The partitioners.
const (
	OwnHash   Partitioner = iota // the engine's, which is the fastest
	TextHash                     // Hadoop's HashPartitioner
	FieldHash                    // Hadoop's KeyFieldBasedPartitioner, by Keys.PartitionBy
)

// Keys says how keys are divided and ordered. Its options are like "-k2,2nr -k1,1".
type Keys struct {
	// Separator parts the fields within a key.
	Separator   string
	Partitioner Partitioner
	PartitionBy string
	// SortBy, if not empty, takes the place of byte order. Keys that it holds equal
	// stay as they are, and come in byte order.
	SortBy string
}

// Codec is a compression of the parts, named by the suffix that it gives them.
type Codec string

// The codecs.
const (
	Gzip    Codec = ".gz"
	Zstd    Codec = ".zst"
	Bzip2   Codec = ".bz2"
	Deflate Codec = ".deflate"
)

// Output says how the parts are written.
type Output struct {
	// Separator joins key and value if the job Rejoins.
	Separator string
	Codec     Codec
	// Lazy leaves out parts that have no records.
	Lazy bool
}

// File is a file or folder that the commands find in their working folder.
type File struct {
	// Path is where the client has it, written as for -i.
	Path string
	// Name is what the commands call it. Alias, if not empty, is a second name.
	Name, Alias string
	// Archive makes Name a folder with the content of a zip, jar or tar file.
	Archive bool
}

// CounterSeparator stands between the group and the name of a script's counter,
// neither of which can hold it.
const CounterSeparator = ","

// Encode returns the value of the job's parameter. It keeps bytes that are not text.
func (s Spec) Encode() string { return base64.StdEncoding.EncodeToString(wire.Marshal(s)) }

// SideInput names the input that holds the Spec's nth file.
func SideInput(n int) string { return fmt.Sprint("shipped-", n) }
