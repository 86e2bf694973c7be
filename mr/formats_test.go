package mr

import (
	"io"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

func TestMisusedFormatsAreRefusedBeforeTheJobStarts(t *testing.T) {
	type named struct{ Name string }
	write := func(io.Writer, int64, string) error { return nil }
	for want, define := range map[string]func(*Job){
		"input name \"a=b\"":                    func(j *Job) { j.Input("a=b").Lines().Save() },
		"output name \"../x\"":                  func(j *Job) { j.Lines().Save(Named("../x")) },
		"does not take the option NoQuotes":     func(j *Job) { j.Lines().SaveCSV(NoQuotes) },
		"a Suffix that is empty or like":        func(j *Job) { j.Lines().SaveAs(Format[int64, string]{Suffix: "/x", Write: write}) },
		"the delimiter must have":               func(j *Job) { Delimited(j, "").Save() },
		"a map needs at least one line":         func(j *Job) { LinesPerMap(j, 0).Save() },
		"a record must have from 1 byte":        func(j *Job) { FixedLength(j, plan.MaxRecord+1).Save() },
		"CSV is read into a struct":             func(j *Job) { CSV[string](j).Save() },
		"a CSV cell cannot hold a []int":        func(j *Job) { CSV[struct{ List []int }](j).Save() },
		"cannot part the cells":                 func(j *Job) { CSV[named](j, Separator('"')).Save() },
		"no column is named \"Name\"":           func(j *Job) { CSV[named](j, Columns("id")).Save() },
		"have 2 fields, for 1 named columns":    func(j *Job) { j.Lines().SaveCSV(Columns("a")) },
		"two fields make the column \"key\"":    func(j *Job) { CSV[struct{ key int }](j).SaveCSV() },
		"not exported, so JSON cannot reach it": func(j *Job) { CSV[struct{ id int }](j).SaveJSONLines() },
	} {
		if _, err := Compile("test", define).Describe(plan.Config{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
