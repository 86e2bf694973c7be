// Job is the job program of the chaos tests. Its input lines are "ID KEY TEXT",
// and -p kind chooses what it makes of them.
package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/mr"
)

// keys is how many different keys there are, in the input and at random.
const keys = 40

// records maps keys to "ID TEXT".
type records = mr.Collection[int, string]

var kinds = map[string]func(*control, records){
	"filter":  filter,
	"count":   count,
	"group":   group,
	"sort":    sortByKey,
	"scatter": scatter,
	"dice":    dice,
}

func main() {
	mr.Main("chaos", func(job *mr.Job) {
		c := newControl(job)
		kinds[mr.RequiredParam[string](job, "kind")](c, parse(c, job.Lines()))
	})
}

func parse(c *control, lines mr.Collection[int64, string]) records {
	idSum := c.job.Counter("id_sum")
	return mr.Map(lines, func(_ int64, line string, out mr.Out[int, string]) error {
		var id, key int
		var text string
		if _, err := fmt.Sscanf(line, "%d %d %s", &id, &key, &text); err != nil {
			return err
		}
		idSum.Add(int64(id))
		out.Emit(key, strconv.Itoa(id)+" "+text)
		return c.pass(0, id)
	})
}

func filter(_ *control, in records) {
	mr.Map(in, func(key int, value string, out mr.Out[int, string]) error {
		if key%2 == 0 {
			out.Emit(key, value)
		}
		return nil
	}).Save()
}

func count(c *control, in records) {
	ones := mr.Map(in, func(key int, _ string, out mr.Out[int, int]) error {
		out.Emit(key, 1)
		return nil
	})
	checkpoint(c, ones.Fold(mr.Sum)).Save()
}

func sortByKey(c *control, in records) { checkpoint(c, in.Sorted()).Save() }

func checkpoint[V any](c *control, in mr.Collection[int, V]) mr.Collection[int, V] {
	return mr.Map(in, func(key int, value V, out mr.Out[int, V]) error {
		out.Emit(key, value)
		return c.pass(1, key)
	})
}

// group lists each key's values in input order. Padding swells the shuffle, so
// that little memory makes it spill.
func group(c *control, in records) {
	padding := strings.Repeat(".", mr.Param(c.job, "padding", 0))
	padded := mr.Map(in, func(key int, value string, out mr.Out[int, string]) error {
		out.Emit(key, value+padding)
		return nil
	})
	mr.Reduce(padded, func(key int, values mr.Values[string], out mr.Out[int, string]) error {
		var list strings.Builder
		for value := range values.All() {
			list.WriteString(strings.TrimSuffix(value, padding) + ",")
		}
		out.Emit(key, list.String())
		return c.pass(1, key)
	}).Save()
}

// scatter sends each value through two shuffles, under new random keys in every attempt.
func scatter(c *control, in records) {
	randomKey := func() int { return rand.IntN(keys) }
	if c.exists("lump") {
		randomKey = func() int { return 0 }
	}
	once := mr.Map(in, func(_ int, value string, out mr.Out[int, string]) error {
		out.Emit(randomKey(), value)
		return nil
	})
	twice := mr.Reduce(once, func(key int, values mr.Values[string], out mr.Out[int, string]) error {
		for value := range values.All() {
			out.Emit(rand.IntN(keys), value)
		}
		return c.pass(1, key)
	})
	mr.Reduce(twice, func(key int, values mr.Values[string], out mr.Out[string, mr.None]) error {
		for value := range values.All() {
			out.Emit(value, mr.None{})
		}
		return c.pass(2, key)
	}).Save()
}

// dice never gives the same output twice.
func dice(_ *control, in records) {
	mr.Map(in, func(key int, _ string, out mr.Out[int, uint64]) error {
		out.Emit(key, rand.Uint64())
		return nil
	}).Save()
}
