// Poison is a job for the tests of replaying. The line "poison" fails the step
// that the parameter "in" names, unless the working folder has a file "antidote".
package main

import (
	"fmt"
	"os"

	"github.com/mrmesh/mrnode/mr"
)

func main() {
	mr.Main("poison", func(job *mr.Job) {
		in := mr.RequiredParam[string](job, "in")
		taste := func(step, line string) error {
			if _, err := os.Stat("antidote"); err != nil && step == in && line == "poison" {
				return fmt.Errorf("poison in a %s", step)
			}
			return nil
		}
		lines := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
			out.Emit(line, 1)
			return taste("map", line)
		})
		mr.Reduce(lines, func(line string, ones mr.Values[int], out mr.Out[string, int]) error {
			count := 0
			for range ones.All() {
				count++
			}
			out.Emit(line, count)
			return taste("reduce", line)
		}).Save()
	})
}
