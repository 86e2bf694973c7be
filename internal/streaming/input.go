package streaming

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/csvio"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/engine/jsonl"
	"github.com/mrmesh/mrnode/internal/plan"
)

// input is the way to read a job's files.
type input struct {
	plan.Input
	survey flow.Stage
	// records has keys and values, and text only the values.
	records records
	text    flow.Text
	// byOffset says that the keys are offsets, in decimal.
	byOffset bool
}

func (j *job) newInput() (in input, err error) {
	spec, delimiter, step := j.Input, j.config.Delimiter, &flow.Step{Label: "reading the input"}
	in.Input = plan.Input{KeepEmpty: !spec.None, Apart: spec.Apart, Repeats: spec.Repeats}
	switch spec.Format {
	case Lines:
		if in.PerMap = spec.LinesPerMap; in.PerMap > 0 {
			in.survey = flow.CountLines(delimiter)
			in.from(flow.CountedLines(delimiter))
		} else {
			in.from(flow.Lines(delimiter))
			in.text = flow.LineText(delimiter)
		}
	case KeyValues:
		in.records = flow.KeyValues(delimiter, orTab(spec.Separator))
		in.text = values(in.records)
	case Fixed:
		if in.SpansLines = true; spec.Length < 1 || spec.Length > plan.MaxRecord {
			return in, fmt.Errorf("a record must have from 1 byte to %d MiB, not %d bytes", plan.MaxRecord>>20, spec.Length)
		}
		in.from(flow.FixedLength(step, spec.Length))
	case XML:
		err = in.fromXML(step, spec)
	case CSV:
		err = in.fromCSV(step, spec)
	case JSONLines:
		err = in.fromJSON(step)
	case Whole:
		in.Whole, in.text = true, flow.FileBytes(step)
	default:
		err = errors.New("this mrnode does not know the job's input format")
	}
	in.Whole = in.Whole || spec.Unsplit
	return in, err
}

func (in *input) from(source flow.Source[int64, string]) {
	in.text, in.byOffset = values(source), true
	in.records = func(a *flow.Attempt, next flow.Consumer[string, string]) {
		var key []byte
		source(a, flow.Consumer[int64, string]{Emit: func(offset int64, value string) {
			key = strconv.AppendInt(key[:0], offset, 10)
			next.Emit(memory.String(key), value)
		}})
	}
}

func (in *input) fromXML(step *flow.Step, spec Input) error {
	if spec.Begin == "" || spec.End == "" || len(spec.End) > plan.MaxDelimiter {
		return fmt.Errorf("XML records need a text that begins them, and one of at most %d bytes that ends them", plan.MaxDelimiter)
	}
	source := flow.Between(step, spec.Begin, spec.End)
	in.SpansLines, in.Whole = true, !plan.Config{Delimiter: spec.End}.SplitsFiles()
	in.text = values(source)
	in.records = func(a *flow.Attempt, next flow.Consumer[string, string]) {
		source(a, flow.Consumer[int64, string]{Emit: func(_ int64, record string) { next.Emit(record, "") }})
	}
	return nil
}

func (in *input) fromCSV(step *flow.Step, spec Input) error {
	var options csvio.Options
	if len(spec.Columns) > 0 {
		options.Columns = spec.Columns
	}
	if len(spec.Separator) > 1 {
		return fmt.Errorf("cells are parted by one ASCII character, not by %q", spec.Separator)
	} else if spec.Separator != "" {
		options.Separator = spec.Separator[0]
	}
	format, err := csvio.NewObjectFormat(options)
	in.SpansLines, in.Header, in.survey = true, true, flow.SurveyCSV(step, format)
	in.from(flow.CSV[string](step, format))
	return err
}

func (in *input) fromJSON(step *flow.Step) error {
	decoder, err := jsonl.NewDecoder[json.RawMessage]()
	source := flow.JSONLines(step, decoder)
	in.from(func(a *flow.Attempt, next flow.Consumer[int64, string]) {
		source(a, flow.Consumer[int64, json.RawMessage]{Emit: func(offset int64, value json.RawMessage) {
			next.Emit(offset, memory.String(value))
		}})
	})
	return err
}
