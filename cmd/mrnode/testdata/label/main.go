// Label is a job for the command's tests. It prints each line after its side files.
package main

import (
	"os"

	"github.com/mrmesh/mrnode/mr"
)

func main() {
	mr.Main("label", func(job *mr.Job) {
		table := mr.Side(job, "table", func(files []mr.SideFile) (all string, err error) {
			for _, file := range files {
				text, err := os.ReadFile(file.Path)
				if err != nil {
					return "", err
				}
				all += string(text)
			}
			return all, nil
		})
		mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
			out.Emit(table.Get(), line)
			return nil
		}).Save()
	})
}
