// Topwords finds the n commonest words.
//
//	mrnode run ./examples/topwords -i docs -p n=5
package main

import "github.com/mrmesh/mrnode/mr"

func main() { mr.Main("topwords", topWords) }

// entry sorts from the commonest word down, and then by spelling.
type entry struct {
	Count int `mr:"desc"`
	Word  string
}

func topWords(job *mr.Job) {
	n := mr.Param(job, "n", 10)

	counts := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		for word := range mr.Words(line) {
			out.Emit(word, 1)
		}
		return nil
	}).Fold(mr.Sum)

	entries := mr.Map(counts, func(word string, count int, out mr.Out[mr.None, entry]) error {
		out.Emit(mr.None{}, entry{count, word})
		return nil
	})
	first := func(key mr.None, entries mr.Values[entry], out mr.Out[mr.None, entry]) error {
		left := n
		for e := range entries.All() {
			if left--; left < 0 {
				break
			}
			out.Emit(key, e)
		}
		return nil
	}
	// The combiner lets each task send only its own first n.
	mr.Reduce(entries.SortValues().Combine(first).Reducers(1), first).Save()
}
