package builtin

import "github.com/mrmesh/mrnode/mr"

// wordCount counts each word. Words are parted by ASCII white space.
func wordCount(job *mr.Job) {
	words := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
		for word := range mr.Words(line) {
			out.Emit(word, 1)
		}
		return nil
	})
	words.Fold(mr.Sum).Save()
}
