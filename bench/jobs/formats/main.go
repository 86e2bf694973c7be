// Formats times one input or output format, chosen by -p read=NAME or -p
// save=NAME. CSV and JSON Lines sum the revenue of each address. The other
// readers only add up sizes, and the writers copy visits, so that the format is
// nearly all of the work.
package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/mrmesh/mrnode/mr"
)

type revenue struct {
	IP    string `json:"ip"`
	Cents int    `json:"cents"`
}

type visit struct {
	IP, URL, Day string
	Cents        int
}

var readers = map[string]func(*mr.Job){
	"csv":       func(job *mr.Job) { sumRevenue(mr.CSV[revenue](job)) },
	"jsonl":     func(job *mr.Job) { sumRevenue(mr.JSONLines[revenue](job)) },
	"lines":     func(job *mr.Job) { sumSizes(job.Lines()) },
	"delimited": func(job *mr.Job) { sumSizes(mr.Delimited(job, "\n")) },
	"keyvalues": func(job *mr.Job) { sumSizes(mr.KeyValues(job, "\t")) },
	"permap":    func(job *mr.Job) { sumSizes(mr.LinesPerMap(job, 250_000)) },
	"fixed":     func(job *mr.Job) { sumSizes(mr.FixedLength(job, 100)) },
	"whole":     func(job *mr.Job) { sumSizes(mr.WholeFiles(job)) },
	"own":       func(job *mr.Job) { sumSizes(mr.Read(job, scanLines)) },
}

var writers = map[string]func(mr.Collection[mr.None, visit]){
	"text":  func(c mr.Collection[mr.None, visit]) { c.Save() },
	"gzip":  func(c mr.Collection[mr.None, visit]) { c.Save(mr.Gzip) },
	"zstd":  func(c mr.Collection[mr.None, visit]) { c.Save(mr.Zstd) },
	"csv":   func(c mr.Collection[mr.None, visit]) { c.SaveCSV() },
	"jsonl": func(c mr.Collection[mr.None, visit]) { c.SaveJSONLines() },
	"own":   func(c mr.Collection[mr.None, visit]) { c.SaveAs(mr.Format[mr.None, visit]{Write: printVisit}) },
}

func main() {
	mr.Main("formats", func(job *mr.Job) {
		read, save := readers[mr.Param(job, "read", "")], writers[mr.Param(job, "save", "")]
		switch {
		case read != nil:
			read(job)
		case save != nil:
			save(mr.Map(job.Lines(), parseVisit))
		default:
			job.Fail(fmt.Errorf("name a format with -p read=NAME or -p save=NAME"))
		}
	})
}

func sumRevenue(rows mr.Collection[int64, revenue]) {
	mr.Map(rows, func(_ int64, row revenue, out mr.Out[string, int]) error {
		out.Emit(row.IP, row.Cents)
		return nil
	}).Fold(mr.Sum).Save()
}

func sumSizes[K any](records mr.Collection[K, string]) {
	mr.Map(records, func(_ K, record string, out mr.Out[mr.None, int]) error {
		out.Emit(mr.None{}, len(record))
		return nil
	}).Fold(mr.Sum).Save()
}

func scanLines(file mr.File, out mr.Out[mr.None, string]) error {
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		out.Emit(mr.None{}, lines.Text())
	}
	return lines.Err()
}

func parseVisit(_ int64, line string, out mr.Out[mr.None, visit]) (err error) {
	var v visit
	var cents string
	if err := mr.Fields(line, ',', &v.IP, &v.URL, &v.Day, &cents); err != nil {
		return err
	}
	if v.Cents, err = mr.Int(cents); err == nil {
		out.Emit(mr.None{}, v)
	}
	return err
}

func printVisit(part io.Writer, _ mr.None, v visit) error {
	_, err := fmt.Fprintf(part, "%s %s %s %d\n", v.IP, v.URL, v.Day, v.Cents)
	return err
}
