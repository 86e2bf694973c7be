package mr

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

var seeds = flag.Uint64("seeds", 12, "how many random inputs each job of the property test gets")

// row is one input line: a key, a space and a serial number.
type row struct {
	key    string
	serial int
}

// randomRows draws keys from one of several shapes that stress sorts and tables.
func randomRows(r *rand.Rand) (rows []row, files []string) {
	distinct := []int{1, 30, 2000, 1 << 30}[r.IntN(4)]
	shape := []func(n int) string{
		func(n int) string { return fmt.Sprint(n) },
		func(n int) string { return fmt.Sprint(strings.Repeat("p", 40), n) },
		func(n int) string { return strings.Repeat("\x00", n%20) + strings.Repeat("\xff", n/20%3) },
		func(n int) string { return fmt.Sprint(n%7, strings.Repeat("k", n%23), n) },
	}[r.IntN(4)]
	hot := r.IntN(3) == 0
	for range 1 + r.IntN(3) {
		var file strings.Builder
		for range r.IntN([]int{3, 300, 5000}[r.IntN(3)]) {
			key := shape(r.IntN(distinct))
			if hot && r.IntN(10) > 0 {
				key = "hot"
			} else if r.IntN(3000) == 0 {
				key += strings.Repeat("L", r.IntN(200_000))
			}
			fmt.Fprintf(&file, "%s %d%s", key, len(rows), []string{"\n", "\n", "\r\n", "\r"}[r.IntN(4)])
			rows = append(rows, row{key, len(rows)})
		}
		files = append(files, file.String())
	}
	return rows, files
}

func readRows(job *Job) Collection[string, int] {
	return Map(job.Lines(), func(_ int64, line string, out Out[string, int]) error {
		key, serial, _ := strings.Cut(line, " ")
		n, err := Int(serial)
		out.Emit(key, n)
		return err
	})
}

// perKey is the naive MapReduce: a line for each key, in order.
func perKey(rows []row, reduce func(serials []int) any) (lines []string) {
	groups := make(map[string][]int)
	for _, r := range rows {
		groups[r.key] = append(groups[r.key], r.serial)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		lines = append(lines, fmt.Sprint(key, "\t", reduce(groups[key])))
	}
	return lines
}

func eachRow(rows []row, line func(row) string) (lines []string) {
	for _, r := range rows {
		lines = append(lines, line(r))
	}
	return lines
}

func sortedRows(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.key, b.key) })
}

func listSerials(key string, serials Values[int], out Out[string, string]) error {
	out.Emit(key, fmt.Sprint(slices.Collect(serials.All())))
	return nil
}

func sumOf(serials []int) any {
	total := 0
	for _, n := range serials {
		total += n
	}
	return total
}

func listOf(serials []int) any { return serials }

type composite struct {
	Key    string
	Parity int8
}

var propertyJobs = []struct {
	name   string
	total  bool // the parts are in order end to end
	define func(*Job)
	want   func([]row) []string
}{
	{
		"map only", true,
		func(job *Job) { readRows(job).Save() },
		func(rows []row) []string {
			return eachRow(rows, func(r row) string { return fmt.Sprint(r.key, "\t", r.serial) })
		},
	}, {
		"fold", false,
		func(job *Job) { readRows(job).Fold(Sum).Save() },
		func(rows []row) []string { return perKey(rows, sumOf) },
	}, {
		"fold then sort", true,
		func(job *Job) { readRows(job).Fold(Sum).Sorted().Save() },
		func(rows []row) []string { return perKey(rows, sumOf) },
	}, {
		"fold of reused bytes", false,
		func(job *Job) {
			var buf []byte
			Map(readRows(job), func(key string, serial int, out Out[string, []byte]) error {
				buf = fmt.Appendf(buf[:0], "%08d", serial)
				out.Emit(key, buf)
				return nil
			}).Fold(func(a, b []byte) []byte { return slices.MinFunc([][]byte{a, b}, slices.Compare) }).Save()
		},
		func(rows []row) []string { return perKey(rows, func(s []int) any { return fmt.Sprintf("%08d", s[0]) }) },
	}, {
		"values in input order", false,
		func(job *Job) { Reduce(readRows(job), listSerials).Save() },
		func(rows []row) []string { return perKey(rows, listOf) },
	}, {
		"sort then reduce", true,
		func(job *Job) { Reduce(readRows(job).Sorted(), listSerials).Save() },
		func(rows []row) []string { return perKey(rows, listOf) },
	}, {
		"reducer that stops early", false,
		func(job *Job) {
			Reduce(readRows(job), func(key string, serials Values[int], out Out[string, int]) error {
				for serial := range serials.All() {
					out.Emit(key, serial)
					break
				}
				return nil
			}).Save()
		},
		func(rows []row) []string { return perKey(rows, func(s []int) any { return s[0] }) },
	}, {
		"stable sort", true,
		func(job *Job) { readRows(job).Sorted().Save() },
		func(rows []row) []string {
			return eachRow(sortedRows(rows), func(r row) string { return fmt.Sprint(r.key, "\t", r.serial) })
		},
	}, {
		"sort without values", true,
		func(job *Job) {
			Map(readRows(job), func(key string, _ int, out Out[string, None]) error {
				out.Emit(key, None{})
				return nil
			}).Sorted().Save()
		},
		func(rows []row) []string { return eachRow(sortedRows(rows), func(r row) string { return r.key }) },
	}, {
		"three shuffles", true,
		func(job *Job) {
			halves := Map(readRows(job), func(key string, serial int, out Out[composite, int]) error {
				out.Emit(composite{key, int8(serial % 2)}, serial)
				return nil
			}).Fold(Sum)
			sums := Reduce(halves, func(key composite, sums Values[int], out Out[string, int]) error {
				for sum := range sums.All() {
					out.Emit(key.Key, sum)
				}
				return nil
			})
			sums.Sorted().Fold(Sum).Save()
		},
		func(rows []row) []string { return perKey(rows, sumOf) },
	},
}

func linesOf(text string) []string {
	return strings.Split(text, "\n")[:strings.Count(text, "\n")]
}

func byKey(a, b string) int {
	x, _, _ := strings.Cut(a, "\t")
	y, _, _ := strings.Cut(b, "\t")
	return cmp.Compare(x, y)
}

func TestJobsAgreeWithNaiveMapReduce(t *testing.T) {
	for number, job := range propertyJobs {
		t.Run(job.name, func(t *testing.T) {
			for seed := range *seeds {
				r := rand.New(rand.NewPCG(seed, uint64(number)))
				rows, files := randomRows(r)
				h := newHarness(t, files...).randomize(r)
				parts := h.mustRun(job.define)
				got := linesOf(strings.Join(parts, ""))
				if !job.total {
					for i, part := range parts {
						if !slices.IsSortedFunc(linesOf(part), byKey) {
							t.Fatalf("seed %d: part %d is not sorted", seed, i)
						}
					}
					slices.SortFunc(got, byKey)
				}
				if want := job.want(rows); !slices.Equal(got, want) {
					t.Fatalf("seed %d: the %d lines differ from the %d wanted", seed, len(got), len(want))
				}
				if in, out := h.counters[plan.MapInputRecords], h.counters[plan.MapOutputRecords]; in != int64(len(rows)) || out != in {
					t.Fatalf("seed %d: counted %d records in and %d out, want %d", seed, in, out, len(rows))
				}
			}
		})
	}
}

func numberedRows(n, distinct int) (rows []row, file string) {
	var text strings.Builder
	for i := range n {
		rows = append(rows, row{fmt.Sprint("key", i*7919%distinct), i})
		fmt.Fprintln(&text, rows[i].key, i)
	}
	return rows, text.String()
}

func TestOneKeyLargerThanMemorySpills(t *testing.T) {
	rows, file := numberedRows(200_000, 1)
	h := newHarness(t, file)
	h.memory = 1
	parts := h.mustRun(func(job *Job) { Reduce(readRows(job), listSerials).Save() })
	if !slices.Equal(linesOf(parts[0]), perKey(rows, listOf)) {
		t.Error("the values are wrong or out of order")
	}
	if h.counters[plan.SpilledBytes] == 0 || h.counters[plan.ReduceInputGroups] != 1 || h.counters[plan.ReduceOutputRecords] != 1 {
		t.Errorf("counters: %v", h.counters)
	}
}

func TestDigestsRepeatWhateverRanBefore(t *testing.T) {
	_, file := numberedRows(60_000, 20_000)
	for _, job := range propertyJobs[1:5] {
		h := newHarness(t, file)
		h.buckets, h.memory, h.compress = 8, 1<<20, true
		h.mustRun(job.define)
		first := h.digests[0]
		h.files = []string{"x" + file[1:]}
		if h.mustRun(job.define); h.digests[0] == first {
			t.Errorf("%s: other content has the same digest", job.name)
		}
		h.files = []string{file}
		if h.mustRun(job.define); h.digests[0] != first {
			t.Errorf("%s: the digest changed in a used process", job.name)
		}
	}
}

func TestSortedPartsAreBalanced(t *testing.T) {
	_, file := numberedRows(40_000, 40_000)
	h := newHarness(t, file)
	h.splitSize, h.buckets, h.reducers = 10_000, 16, 4
	for i, part := range h.mustRun(func(job *Job) { readRows(job).Sorted().Save() }) {
		if n := len(linesOf(part)); n < 9000 || n > 11_000 {
			t.Errorf("part %d has %d of 40000 lines", i, n)
		}
	}
}

func TestKeptStringsStayValid(t *testing.T) {
	rows, file := numberedRows(60_000, 9000)
	var lines []string
	var kept []row
	h := newHarness(t, file)
	h.memory, h.buckets = 1<<20, 4
	h.mustRun(func(job *Job) {
		pairs := Map(job.Lines(), func(_ int64, line string, out Out[string, string]) error {
			lines = append(lines, line)
			key, _, _ := strings.Cut(line, " ")
			out.Emit(key, line)
			return nil
		})
		Reduce(pairs, func(key string, values Values[string], _ Out[None, None]) error {
			for line := range values.All() {
				kept, lines = append(kept, row{key: key}), append(lines, line)
			}
			return nil
		}).Save()
	})
	text := func(r row) string { return fmt.Sprint(r.key, " ", r.serial) }
	if !slices.Equal(lines, eachRow(append(rows, sortedRows(rows)...), text)) {
		t.Error("kept lines or values changed")
	}
	if !slices.EqualFunc(kept, sortedRows(rows), func(a, b row) bool { return a.key == b.key }) {
		t.Error("kept keys changed")
	}
}

type placed struct {
	Line   string
	Offset int64
}

func byFirstWord(offset int64, line string, out Out[composite, placed]) error {
	var key string
	for word := range Words(line) {
		key = cmp.Or(key, word)
	}
	out.Emit(composite{Key: key}, placed{line, offset})
	return Fields(line, ' ', nil, &key)
}

func TestRecordsAllocateNothing(t *testing.T) {
	const records = 100_000
	_, file := numberedRows(records, records/4)
	for name, define := range map[string]func(*Job){
		"fold": func(job *Job) { readRows(job).Fold(Max).Save() },
		"sort": func(job *Job) { Map(job.Lines(), byFirstWord).Sorted().Save() },
		"join": func(job *Job) { LeftJoin(readRows(job), readRows(job).Fold(Max)).Save() },
		"fork, combine and sort of values": func(job *Job) {
			rows := readRows(job)
			Reduce(Union(rows, rows).SortValues().PartitionBy(bySerial).Combine(sumSerials), sumSerials).Save()
		},
		"reduce": func(job *Job) {
			Reduce(Map(job.Lines(), byFirstWord), func(key composite, values Values[placed], out Out[composite, int64]) error {
				for v := range values.All() {
					out.Emit(key, v.Offset)
				}
				return nil
			}).Save()
		},
	} {
		h := newHarness(t, file)
		if n := testing.AllocsPerRun(1, func() { h.mustRun(define) }); n > records/50 {
			t.Errorf("%s: %.0f allocations for %d records", name, n, records)
		}
	}
}
