// Formats copies one input of each format to an output of the same name, or with
// -p only=csv just the plain input, as CSV.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/mrmesh/mrnode/mr"
)

type row struct {
	ID   int    `csv:"id" json:"id"`
	Note string `csv:"note" json:"note"`
}

func values[K, V any](c mr.Collection[K, V]) mr.Collection[mr.None, V] {
	return mr.Map(c, func(_ K, value V, out mr.Out[mr.None, V]) error {
		out.Emit(mr.None{}, value)
		return nil
	})
}

// readMarked reads records such as "<text>", which show where they start.
func readMarked(file mr.File, out mr.Out[int64, string]) error {
	r := bufio.NewReader(file)
	for at := file.Start; at < file.End; at++ {
		if c, err := r.ReadByte(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		} else if c != '<' {
			continue
		}
		text, err := r.ReadString('>')
		if err != nil {
			return err
		}
		if text == ">" {
			file.Reject(errors.New("an empty record"))
		} else {
			out.Emit(at, strings.TrimSuffix(text, ">"))
		}
		at += int64(len(text))
	}
	return nil
}

var listed = mr.Format[int64, string]{
	Suffix: ".list",
	Begin:  func(part io.Writer) error { _, err := io.WriteString(part, "("); return err },
	Write:  func(part io.Writer, _ int64, text string) error { _, err := fmt.Fprintln(part, text); return err },
	End:    func(part io.Writer) error { _, err := io.WriteString(part, ")"); return err },
}

func main() {
	mr.Main("formats", func(job *mr.Job) {
		switch mr.Param(job, "only", "") {
		case "csv":
			values(mr.CSV[row](job)).SaveCSV(mr.Gzip)
		case "jsonl":
			values(mr.JSONLines[row](job)).SaveJSONLines()
		case "fixed":
			values(mr.FixedLength(job, 7)).Save()
		case "own":
			values(mr.Read(job, readMarked, mr.Splittable)).Save()
		default:
			copyAll(job)
		}
	})
}

func copyAll(job *mr.Job) {
	values(mr.CSV[row](job.Input("csv"))).SaveJSONLines(mr.Named("csv"))
	values(mr.JSONLines[row](job.Input("jsonl"))).SaveJSONLines(mr.Named("jsonl"), mr.Zstd)
	values(job.Input("lines").Lines()).Save(mr.Named("lines"), mr.Gzip)
	values(mr.Delimited(job.Input("delimited"), "\n--")).Save(mr.Named("delimited"))
	mr.KeyValues(job.Input("keyvalues"), "=>").Save(mr.Named("keyvalues"))
	values(mr.LinesPerMap(job.Input("permap"), 70)).Save(mr.Named("permap"))
	values(mr.FixedLength(job.Input("fixed"), 7)).Save(mr.Named("fixed"))
	mr.Read(job.Input("own"), readMarked, mr.Splittable).SaveAs(listed, mr.Named("own"))
	mr.Map(mr.WholeFiles(job.Input("whole")), func(name, content string, out mr.Out[string, int]) error {
		out.Emit(path.Base(name), len(content))
		return nil
	}).Save(mr.Named("whole"))
}
