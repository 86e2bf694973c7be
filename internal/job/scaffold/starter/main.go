// This job counts words. From its folder, try:
//
//	mrnode run . -i main.go
package main

import "github.com/mrmesh/mrnode/mr"

func main() {
	mr.Main("starter", func(job *mr.Job) {
		ones := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
			for word := range mr.Words(line) {
				out.Emit(word, 1)
			}
			return nil
		})
		ones.Fold(mr.Sum).Save()
	})
}
