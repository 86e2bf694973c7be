package flow

import (
	"fmt"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

const textBatch = 256 << 10

// Save returns the stage that writes a source's records as lines of text.
//
//go:noinline
func Save[K, V any](source Source[K, V], pairs Pairs[K, V]) Stage {
	return func(a *Attempt) {
		if cap(a.runner.text) == 0 {
			a.runner.text = make([]byte, 0, 2*textBatch)
		}
		text, records := a.runner.text, int64(0)
		source(a, Consumer[K, V]{Borrows: true, Emit: func(key K, value V) {
			line := pairs.values.AppendText(pairs.keys.AppendText(text, &key), &value)
			if len(line) == len(text) {
				line = append(line, 0)
			}
			line[len(line)-1] = '\n' // in place of the last field's tab
			records++
			if text = line; len(text) >= textBatch {
				a.writeOutput(text)
				text = text[:0]
			}
		}})
		a.writeOutput(text)
		a.countOutput(records)
	}
}

func (a *Attempt) writeOutput(text []byte) {
	if a.Failed() || len(text) == 0 {
		return
	}
	if _, err := a.env.Output.Write(text); err != nil {
		a.check(&engine.DiskError{Err: fmt.Errorf("write output: %w", err)})
	}
	a.count(plan.OutputBytes, int64(len(text)))
	a.tick()
}
