// Package plan owns the vocabulary that a job program, the tracker and the
// engine share: what a job's stages are, what one task is asked to do and what
// it answers. It holds data only.
package plan

// Config is what the submitter fixes. The plan function sees the same Config
// in every attempt.
type Config struct {
	Params map[string]string
	// Now is the time of submission, in Unix nanoseconds.
	Now int64
	// Delimiter ends a record. Empty means LF, CRLF or a lone CR.
	Delimiter string
	// SkipBad is how many failing records the whole job may pass over.
	SkipBad int
	// Printed says that the parts will be shown end to end, so that only the
	// first should have a header.
	Printed bool
}

// Plan is a job program's description of itself.
type Plan struct {
	Name string
	// Inputs may be empty for a job that reads only plain lines.
	Inputs []Input
	// Stages lists producers before their consumers.
	Stages []Stage
	// Fingerprint covers the steps and their types. An attempt that arrives at
	// another one fails.
	Fingerprint uint64
}

// Stage is a set of tasks that run the same fused steps. It reads one of the
// job's inputs, or what earlier stages have written.
type Stage struct {
	// Label names the steps by the user's file and line.
	Label string
	// Inputs are the stages that this one reads: one ToRange stage, or ToHash
	// stages, which then share a Layout, or ToForward stages. If Surveyed, it is
	// the one ToSurvey stage that has been over the same files.
	Inputs   []int
	Surveyed bool
	// Files is the index in Plan.Inputs of what a stage that ReadsFiles reads.
	Files int
	// Maps, if positive, is about how many tasks should read those files.
	Maps int

	Sink Sink
	// Folds says that the stage combines as it writes its shuffle, so that a
	// few large tasks beat many small ones and input order does not matter.
	Folds bool
	// Reducers, if positive, fixes Layout.Parts whatever the user asks for.
	// Otherwise the user's number holds, and without one, Partition.
	Reducers  int
	Partition Partition
	// Output names the subfolder of a ToOutput stage's parts, and Suffix ends
	// their names. Either may be empty.
	Output, Suffix string
	// Lazy leaves parts that have no bytes out of the output.
	Lazy bool `cbor:",omitempty"`
}

// ReadsFiles reports whether the stage's tasks have splits.
func (s Stage) ReadsFiles() bool { return len(s.Inputs) == 0 || s.Surveyed }

// Partition says how many tasks read a shuffle when nobody states a number.
type Partition uint8

// The choices. Their numbers are stored in the log.
const (
	BySize    Partition = iota // chosen when the shuffle's real size is known
	InAdvance                  // chosen before, since a partitioner must know it
	Single                     // one, since the reading code sees a whole partition
)

// Sink says where a stage's records go.
type Sink uint8

// The sinks. Their numbers are stored in the log.
const (
	ToOutput Sink = iota // one part of the job's output for each task
	ToHash               // shuffle buckets, by a fixed hash of the key
	ToRange              // shuffle buckets in key order, by sampled bounds
	// ToForward is a shuffle file of one bucket, in the order of emission. Any
	// number of stages may read it, each with one task for each of this stage's.
	ToForward
	// ToSurvey writes nothing. It counts something in each split, such as quotes
	// or lines, so that the next stage's splits know what came Before them.
	ToSurvey
)

// Layout fixes how every task of a stage divides its shuffle output.
type Layout struct {
	Buckets int
	// Parts, if positive, is the fixed number of tasks that read the shuffle.
	// Buckets is then a multiple of it, and task n reads the nth run of them.
	Parts int
	// Bounds holds, for ToRange, at most Buckets-1 encoded keys in order. A key
	// goes to the bucket numbered by how many bounds are less than or equal to it.
	Bounds [][]byte
	// Compress says that the output may cross a network or reach the disk, so that compressing
	// it can pay.
	Compress bool
}

// Limits on what a job may ask for.
const (
	MaxRecord      = 64 << 20 // bytes in one input record
	MaxDelimiter   = 1024     // bytes
	MaxStages      = 1000
	MaxReducers    = 1 << 16
	MaxBuckets     = 1 << 16
	MaxCounters    = 1000     // of the user's own, in one job
	MaxListedSkips = 1000     // skipped records that a job describes; it counts them all
	MaxStatus      = 200      // bytes of an attempt's status text
	MinTaskMemory  = 32 << 20 // bytes, for a whole worker process
)

// The counters that mrnode keeps itself.
const (
	MapInputRecords     = "map_input_records"
	MapInputBytes       = "map_input_bytes"
	MapOutputRecords    = "map_output_records" // before combining
	ReduceInputGroups   = "reduce_input_groups"
	ReduceOutputRecords = "reduce_output_records"
	OutputBytes         = "output_bytes"
	ShuffleBytes        = "shuffle_bytes"
	ShuffleRemoteBytes  = "shuffle_remote_bytes"
	SpilledBytes        = "spilled_bytes"
	SkippedRecords      = "skipped_records"
)

// IsBuiltinCounter reports whether name is one of the counters above.
func IsBuiltinCounter(name string) bool {
	switch name {
	case MapInputRecords, MapInputBytes, MapOutputRecords, ReduceInputGroups, ReduceOutputRecords,
		OutputBytes, ShuffleBytes, ShuffleRemoteBytes, SpilledBytes, SkippedRecords:
		return true
	}
	return false
}
