// Index lists the files that each word occurs in.
//
//	mrnode run ./examples/index -i docs
package main

import (
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/mr"
)

func main() { mr.Main("index", index) }

type posting struct{ Word, File string }

func index(job *mr.Job) {
	postings := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[posting, mr.None]) error {
		file := path.Base(job.Task().File)
		for word := range mr.Words(line) {
			out.Emit(posting{word, file}, mr.None{})
		}
		return nil
	})
	distinct := postings.Fold(func(a, _ mr.None) mr.None { return a })

	files := mr.Map(distinct, func(p posting, _ mr.None, out mr.Out[string, string]) error {
		out.Emit(p.Word, p.File)
		return nil
	})
	mr.Reduce(files.SortValues(), func(word string, files mr.Values[string], out mr.Out[string, string]) error {
		out.Emit(word, strings.Join(slices.Collect(files.All()), " "))
		return nil
	}).Save()
}
