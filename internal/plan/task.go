package plan

// Task is one attempt's work, as the engine sees it.
type Task struct {
	Config      Config
	Fingerprint uint64
	Stage       int
	Index       int
	// Tasks is how many the stage has, and SplitCount how many splits they share.
	Tasks, SplitCount int
	// Job and Attempt identify the run, for code that wants to know.
	Job, JobName string
	Attempt      uint64
	// Memory is the allowance of the whole worker process, in bytes.
	Memory int64

	// Splits is the input of a map stage, in input order.
	Splits []Split
	// Sources and Buckets are the input of any other stage: those buckets of
	// every source. Sources follow the order of Stage.Inputs, then of tasks.
	Sources []Source
	Buckets Range

	Layout Layout
	// SampleBytes, if positive, makes this a sampling run. It reads about that
	// much of each split, or its buckets, writes nothing and answers with Bounds
	// for Layout.Buckets buckets.
	SampleBytes int64
}

// Range is the numbers from From up to, but not including, To.
type Range struct{ From, To int }

// Split is a contiguous range of one file. It owns the records that start in it.
type Split struct {
	// Path is the file's name as the user knows it.
	Path     string
	FileSize int64
	Offset   int64
	Length   int64
	// Order numbers the job's splits in input order, without gaps.
	Order int
	// AtRecord says that a record is known to start at Offset, so that the
	// bytes before it, which may lie on another node, need not be read.
	AtRecord bool
	// Before sums the survey's counts for the file's bytes before Offset.
	Before int64
	// For an input with PerMap, the split owns only Take records, after the
	// first Skip of those that start in it.
	Skip, Take int64
}

// Source is one task's shuffle output, or a slice of it, inside a local file.
type Source struct {
	Path   string
	Offset int64
	// Length is zero when the source runs to the end of the file.
	Length int64
	// Stage, Task and Digest are what the log says of the producer.
	Stage  int
	Task   int
	Digest uint64
}

// Result is what a successful attempt answers.
type Result struct {
	Counters map[string]int64
	// Received and Sent count the records read from and written to shuffles.
	// The tracker checks that they balance before it publishes.
	Received, Sent int64
	// Bytes is the size of the shuffle output before compression.
	Bytes int64
	// Digest identifies the content of the shuffle output.
	Digest uint64
	// BucketBytes divides Bytes among the buckets. It stays out of the log.
	BucketBytes []int64
	// Bounds is the answer of a sampling run.
	Bounds [][]byte
	// Counts is the answer of a survey, with a number for each split.
	Counts []int64 `cbor:",omitempty"`
	// Skipped describes records that were passed over, each in a line with its
	// place and cause. The counter SkippedRecords has their full number.
	Skipped []string `cbor:",omitempty"`
	// Heaviest has up to MaxHeavyKeys of the keys read from a shuffle, most records first.
	Heaviest []HeavyKey `cbor:",omitempty"`
}

// HeavyKey is a key with many records.
type HeavyKey struct {
	// Key is as a user would write it, cut to MaxHeavyKey bytes.
	Key     string `json:"key"`
	Records int64  `json:"records"`
}

// Limits on the heavy keys of a Result, which enters the log.
const (
	MaxHeavyKeys = 3
	MaxHeavyKey  = 64
)

// StderrQuote is the line of a task's error after which it quotes its own log.
const StderrQuote = "the end of its stderr:"
