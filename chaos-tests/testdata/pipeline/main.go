// Pipeline forks random numbers and joins them again, so that its answer is right
// only if both branches saw the same attempt's records. Its input lines start
// with an ID. The join waits while the file named by -p gate exists.
package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/mr"
)

func main() { mr.Main("pipeline", pipeline) }

func pipeline(job *mr.Job) {
	gate := mr.RequiredParam[string](job, "gate")
	label := mr.Side(job, "label", func(files []mr.SideFile) (string, error) {
		text, err := os.ReadFile(files[0].Path)
		return strings.TrimSpace(string(text)), err
	})
	drawn := mr.Map(mr.KeyValues(job, " "), func(id, _ string, out mr.Out[string, int]) error {
		out.Emit(id, rand.Int())
		return nil
	})
	gaps := mr.Map(mr.FullJoin(drawn, drawn.Fold(mr.Max)), func(id string, p mr.Pair[mr.Maybe[int], mr.Maybe[int]], out mr.Out[string, int]) error {
		for _, err := os.Stat(gate); err == nil && strings.HasSuffix(id, "999"); _, err = os.Stat(gate) {
			if err := os.WriteFile(gate+".reached", nil, 0o600); err != nil {
				return err
			}
			time.Sleep(20 * time.Millisecond)
		}
		out.Emit(label.Get()+id, p.Left.Value-p.Right.Value)
		return nil
	})
	gaps.Sorted().Save(mr.Named("gaps"))
	mr.Map(drawn, func(_ string, _ int, out mr.Out[string, int]) error {
		out.Emit(label.Get(), 1)
		return nil
	}).Fold(mr.Sum).Save(mr.Named("count"))
}
