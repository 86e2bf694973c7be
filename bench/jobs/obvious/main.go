// Obvious has the core workloads as a user might first write them, with strings
// and strconv in place of mr's helpers. -p run=NAME chooses one.
package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/mr"
)

var jobs = map[string]func(*mr.Job){
	"maxtemp": maxTemp, "wordcount": wordCount, "sort": sortLines, "aggregate": aggregate, "invert": invert,
}

func main() {
	mr.Main("obvious", func(job *mr.Job) {
		define := jobs[mr.RequiredParam[string](job, "run")]
		if define == nil {
			job.Fail(errors.New("no job has that name"))
		}
		define(job)
	})
}

func maxTemp(job *mr.Job) {
	mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		degrees, err := strconv.Atoi(line[25:30])
		if err != nil {
			return err
		}
		out.Emit(line[15:19], degrees)
		return nil
	}).Fold(mr.Max).Save()
}

func wordCount(job *mr.Job) {
	mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		for word := range strings.FieldsSeq(line) {
			out.Emit(word, 1)
		}
		return nil
	}).Fold(mr.Sum).Save()
}

func sortLines(job *mr.Job) {
	mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
		key, value, _ := strings.Cut(line, "\t")
		out.Emit(key, value)
		return nil
	}).Sorted().Save()
}

func aggregate(job *mr.Job) {
	mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		fields := strings.Split(line, ",")
		cents, err := strconv.Atoi(fields[3])
		if err != nil {
			return err
		}
		out.Emit(fields[0], cents)
		return nil
	}).Fold(mr.Sum).Save()
}

func invert(job *mr.Job) {
	visits := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
		fields := strings.Split(line, ",")
		out.Emit(fields[1], fields[0])
		return nil
	})
	mr.Reduce(visits, func(url string, addresses mr.Values[string], out mr.Out[string, int]) error {
		seen := map[string]bool{}
		for address := range addresses.All() {
			seen[address] = true
		}
		out.Emit(url, len(seen))
		return nil
	}).Save()
}
