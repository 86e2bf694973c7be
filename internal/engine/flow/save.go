package flow

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	textBatch = 256 << 10
	// Higher levels take twice as long, to save a few percent.
	gzipLevel  = 3
	zstdWindow = 1 << 20
)

// Part is a task's output. It gathers bytes into batches, and compresses them.
type Part struct {
	attempt    *Attempt
	batch      []byte
	compressor io.WriteCloser
	records    int64
}

// Compressor starts a compressed stream.
type Compressor func(io.Writer) (io.WriteCloser, error)

// CompressorFor returns the compressor of gzip or zstd, and otherwise nil.
func CompressorFor(encoding plan.Encoding) Compressor {
	switch encoding {
	case plan.Gzip:
		return func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, gzipLevel) }
	case plan.Zstd:
		return func(w io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithZeroFrames(true))
		}
	default:
		return nil
	}
}

func (a *Attempt) newPart(compress Compressor) *Part {
	if cap(a.runner.text) == 0 {
		a.runner.text = make([]byte, 0, 2*textBatch)
	}
	p := &Part{attempt: a, batch: a.runner.text}
	if compress != nil {
		var err error
		p.compressor, err = compress(storedPart{a})
		a.check(err)
	}
	return p
}

// First reports whether the part is its output's first.
func (p *Part) First() bool { return p.attempt.task.Index == 0 }

// Write never fails. A failure to store the bytes ends the attempt instead.
func (p *Part) Write(b []byte) (int, error) {
	p.keep(append(p.batch, b...))
	return len(b), nil
}

// keep takes the batch back, with more in it.
func (p *Part) keep(batch []byte) {
	if p.batch = batch; len(batch) >= textBatch {
		p.flush()
	}
}

func (p *Part) flush() {
	var to io.Writer = storedPart{p.attempt}
	if p.compressor != nil {
		to = p.compressor
	}
	_, err := to.Write(p.batch)
	p.attempt.check(err)
	p.batch = p.batch[:0]
}

func (p *Part) close() {
	a := p.attempt
	if a.Failed() {
		return
	}
	if p.flush(); p.compressor != nil {
		a.check(p.compressor.Close())
	}
	a.countOutput(p.records)
}

// fail is never absorbed by --skip-bad, since a record may be half written.
func (p *Part) fail(step *Step, err error) {
	a, place := p.attempt, ""
	if a.place != nil {
		place = a.place()
	}
	a.halt(step, place, err)
}

type storedPart struct{ attempt *Attempt }

func (s storedPart) Write(b []byte) (int, error) {
	a := s.attempt
	n, err := a.env.Output.Write(b)
	if err != nil {
		return n, &engine.DiskError{Err: fmt.Errorf("write output: %w", err)}
	}
	a.count(plan.OutputBytes, int64(n))
	a.tick()
	return n, nil
}

// Save returns the stage that writes a source's records as lines of text.
//
//go:noinline
func Save[K, V any](source Source[K, V], pairs Pairs[K, V], encoding plan.Encoding) Stage {
	return func(a *Attempt) {
		part := a.newPart(CompressorFor(encoding))
		source(a, Consumer[K, V]{Borrows: true, Emit: func(key K, value V) {
			line := pairs.values.AppendText(pairs.keys.AppendText(part.batch, &key), &value)
			if len(line) == len(part.batch) {
				line = append(line, 0)
			}
			line[len(line)-1] = '\n' // in place of the last field's tab
			part.records++
			part.keep(line)
		}})
		part.close()
	}
}

// Format writes the records of a part. Begin and End may be nil.
type Format[K, V any] struct {
	Begin, End func(*Part) error
	// Write must not keep the pointers.
	Write func(*Part, *K, *V) error
	// Borrows says that it keeps nothing that they point to either.
	Borrows bool
}

// Append writes what add appends to the slice that it is given.
func (p *Part) Append(add func([]byte) ([]byte, error)) error {
	batch, err := add(p.batch)
	if err == nil {
		p.keep(batch)
	}
	return err
}

// SaveAs returns the stage that writes a source's records in a format.
//
//go:noinline
func SaveAs[K, V any](step *Step, source Source[K, V], format Format[K, V], encoding plan.Encoding) Stage {
	return func(a *Attempt) {
		part, key, value := a.newPart(CompressorFor(encoding)), new(K), new(V)
		call := func(write func(*Part) error) {
			if write == nil || a.Failed() {
				return
			}
			var err error
			if panicked := Catch(func() { err = write(part) }); panicked != nil {
				err = panicked
			}
			if err != nil {
				part.fail(step, err)
			}
		}
		record := func(part *Part) error { return format.Write(part, key, value) }
		if call(format.Begin); a.Failed() {
			return
		}
		source(a, Consumer[K, V]{Borrows: format.Borrows, Emit: func(k K, v V) {
			*key, *value = k, v
			part.records++
			call(record)
		}})
		if !a.Failed() {
			a.place = nil
		}
		call(format.End)
		part.close()
	}
}
