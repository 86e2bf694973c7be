package mr

import (
	"io"
	"regexp"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Save makes the records an output of the job, one to a line: the key, a tab and
// the value. A struct's fields are parted by tabs too, and nothing is escaped.
// The options of every output are [Named], [Gzip] and [Zstd].
func (c Collection[K, V]) Save(options ...Option) {
	s := c.job.newStep("save", "")
	c.saveParts(s, "", c.job.choose(s, forSave, options), func(source flow.Source[K, V], encoding plan.Encoding) flow.Stage {
		return flow.Save(source, c.pairs(s), encoding)
	})
}

// Format is an output format of your own. Its functions are called for one part:
// Begin, then Write for each record, then End. An error fails the job.
type Format[K, V any] struct {
	// Suffix ends the names of the parts, as in ".xml". It may be empty.
	Suffix string
	// Begin and End may be nil.
	Begin, End func(part io.Writer) error
	// Write need not buffer.
	Write func(part io.Writer, key K, value V) error
}

var plainSuffix = regexp.MustCompile(`^(\.[A-Za-z0-9_-]{1,20}){0,3}$`)

// SaveAs is like [Collection.Save], in a format of your own.
func (c Collection[K, V]) SaveAs(format Format[K, V], options ...Option) {
	s := c.job.newStep("save", "")
	if format.Write == nil || !plainSuffix.MatchString(format.Suffix) {
		c.job.failf(`%s: its format needs a Write function, and a Suffix that is empty or like ".xml"`, s.Label)
	}
	optional := func(write func(io.Writer) error) func(*flow.Part) error {
		if write == nil {
			return nil
		}
		return func(part *flow.Part) error { return write(part) }
	}
	c.saveFormat(s, format.Suffix, c.job.choose(s, forSave, options), flow.Format[K, V]{
		Begin: optional(format.Begin), End: optional(format.End),
		Write: func(part *flow.Part, key *K, value *V) error { return format.Write(part, *key, *value) },
	})
}

func (c Collection[K, V]) saveFormat(s *step, suffix string, chosen choices, format flow.Format[K, V]) {
	c.saveParts(s, suffix, chosen, func(source flow.Source[K, V], encoding plan.Encoding) flow.Stage {
		return flow.SaveAs(&s.Step, source, format, encoding)
	})
}

func (c Collection[K, V]) saveParts(s *step, suffix string, chosen choices, write func(flow.Source[K, V], plan.Encoding) flow.Stage) {
	output, encoding := "", chosen.encoding
	if chosen.output != nil {
		output = *chosen.output
		c.job.checkName("output", output)
	}
	if c.job.config.Printed {
		encoding = plan.Plain
	}
	suffix += map[plan.Encoding]string{plan.Gzip: ".gz", plan.Zstd: ".zst"}[encoding]
	c.save(s, output, suffix, func(source flow.Source[K, V]) flow.Stage { return write(source, encoding) })
}
