// Probe is a job for the command's tests. Its parameter "do" picks what its mapper does.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/mr"
)

func main() {
	mr.Main("probe", func(job *mr.Job) {
		do, lines := mr.RequiredParam[string](job, "do"), job.Counter("lines")
		records := mr.Map(job.Lines(), func(offset int64, line string, out mr.Out[string, int64]) error {
			lines.Add(1)
			switch do {
			case "offsets":
				out.Emit(fmt.Sprintf("%03d", offset), int64(len(line)))
			case "print":
				fmt.Println("saw", line, "\x1b[2J")
				for word := range mr.Words(line) {
					out.Emit(word, 1)
				}
			case "environment":
				out.Emit(strings.Join(os.Environ(), " "), 1)
			case "pid":
				out.Emit(fmt.Sprint(os.Getpid()), 0)
			case "panic":
				var none map[string]int
				none[line]++
			case "exit":
				fmt.Fprintln(os.Stderr, "last words")
				os.Exit(7)
			case "append":
				file, err := os.OpenFile(line, os.O_APPEND|os.O_WRONLY, 0)
				if err != nil {
					return err
				}
				defer file.Close()
				_, err = file.WriteString("more\n")
				return err
			case "hang":
				fmt.Println("hanging")
				time.Sleep(time.Hour)
			}
			return nil
		})
		records.Fold(mr.Sum).Save()
	})
}
