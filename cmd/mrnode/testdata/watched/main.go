// Watched is a job for the tests of what a user sees. It counts the first words
// of lines, and obeys some of them.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/mr"
)

func main() {
	mr.Main("watched", func(job *mr.Job) {
		words := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
			word, rest, _ := strings.Cut(line, " ")
			switch word {
			case "say":
				fmt.Println(rest)
			case "await":
				for _, err := os.Stat(rest); err != nil; _, err = os.Stat(rest) {
					time.Sleep(10 * time.Millisecond)
				}
			case "spin":
				spin()
			case "panic":
				panic(rest)
			}
			out.Emit(word, rest)
			return nil
		})
		mr.Reduce(words, func(word string, rests mr.Values[string], out mr.Out[string, int]) error {
			count := 0
			for range rests.All() {
				count++
			}
			out.Emit(word, count)
			return nil
		}).Save()
	})
}

var spun uint64

//go:noinline
func spin() {
	for range 200_000_000 {
		spun = spun*3 + 1
	}
}
