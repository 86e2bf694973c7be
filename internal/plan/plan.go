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
}

// Plan is a job program's description of itself.
type Plan struct {
	Name string
	// Stages lists producers before their consumers.
	Stages []Stage
	// Fingerprint covers the steps and their types. An attempt that arrives at
	// another one fails.
	Fingerprint uint64
}

// Stage is a set of tasks that run the same fused steps. It reads the job's
// files (a map stage) or earlier stages' shuffles (a reduce stage).
type Stage struct {
	// Label names the steps by the user's file and line.
	Label string
	// Inputs are the stages whose shuffles this one reads.
	Inputs []int
	Sink   Sink
	// Folds says that the stage combines as it writes its shuffle, so that a
	// few large tasks beat many small ones and input order does not matter.
	Folds bool
}

// ReadsFiles reports whether the stage is a map stage.
func (s Stage) ReadsFiles() bool { return len(s.Inputs) == 0 }

// Sink says where a stage's records go.
type Sink uint8

// The sinks. Their numbers are stored in the log.
const (
	ToOutput Sink = iota // one part of the job's output for each task
	ToHash               // shuffle buckets, by a fixed hash of the key
	ToRange              // shuffle buckets in key order, by sampled bounds
)

// Layout fixes how every task of a stage divides its shuffle output.
type Layout struct {
	Buckets int
	// Bounds holds, for ToRange, at most Buckets-1 encoded keys in order. A key
	// goes to the bucket numbered by how many bounds are less than or equal to it.
	Bounds [][]byte
	// Compress says that the output may cross a network, so that compressing
	// it can pay.
	Compress bool
}

// Limits on what a job may ask for.
const (
	MaxRecord     = 64 << 20 // bytes in one input record
	MaxStages     = 1000
	MaxReducers   = 1 << 16
	MaxBuckets    = 1 << 16
	MaxCounters   = 1000     // of the user's own, in one job
	MinTaskMemory = 32 << 20 // bytes, for a whole worker process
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
)

// IsBuiltinCounter reports whether name is one of the counters above.
func IsBuiltinCounter(name string) bool {
	switch name {
	case MapInputRecords, MapInputBytes, MapOutputRecords, ReduceInputGroups, ReduceOutputRecords,
		OutputBytes, ShuffleBytes, ShuffleRemoteBytes, SpilledBytes:
		return true
	}
	return false
}
