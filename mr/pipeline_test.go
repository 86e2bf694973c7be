package mr

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

func sumSerials(key string, serials Values[int], out Out[string, int]) error {
	total := 0
	for n := range serials.All() {
		total += n
	}
	out.Emit(key, total)
	return nil
}

func leastThree(key string, serials Values[int], out Out[string, int]) error {
	taken := 0
	for n := range serials.All() {
		if out.Emit(key, n); taken == 2 {
			break
		}
		taken++
	}
	return nil
}

func bySerial(_ string, serial, parts int) int { return serial % parts }

func where(c Collection[string, int], keep func(serial int) bool) Collection[string, int] {
	return Map(c, func(key string, serial int, out Out[string, int]) error {
		if keep(serial) {
			out.Emit(key, serial)
		}
		return nil
	})
}

func negated(c Collection[string, int]) Collection[string, int] {
	return Map(c, func(key string, serial int, out Out[string, int]) error {
		out.Emit(key, -serial)
		return nil
	})
}

func rowsWhere(rows []row, keep func(serial int) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r.serial) })
}

func plainLines(rows []row) []string {
	return eachRow(rows, func(r row) string { return fmt.Sprint(r.key, "\t", r.serial) })
}

func negatedBackwards(serials []int) any {
	var list []int
	for _, n := range slices.Backward(serials) {
		list = append(list, -n)
	}
	return list
}

// The sides of the joins are thin, because one key may have most records.
func isLeft(serial int) bool  { return serial%50 < 3 }
func isRight(serial int) bool { return serial%70 < 2 }

// naiveJoin returns the lines of a full join.
func naiveJoin(rows []row, line func(key string, l, r Maybe[int]) string) (lines []string) {
	lefts, rights := rowsWhere(rows, isLeft), rowsWhere(rows, isRight)
	for _, l := range lefts {
		for _, r := range rights {
			if l.key == r.key {
				lines = append(lines, line(l.key, Maybe[int]{l.serial, true}, Maybe[int]{r.serial, true}))
			}
		}
		if !slices.ContainsFunc(rights, func(r row) bool { return r.key == l.key }) {
			lines = append(lines, line(l.key, Maybe[int]{l.serial, true}, Maybe[int]{}))
		}
	}
	for _, r := range rights {
		if !slices.ContainsFunc(lefts, func(l row) bool { return r.key == l.key }) {
			lines = append(lines, line(r.key, Maybe[int]{}, Maybe[int]{r.serial, true}))
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func tabbed(keep bool, fields ...any) string {
	if !keep {
		return ""
	}
	return fmt.Sprintf(strings.Repeat("\t%v", len(fields))[1:], fields...)
}

var pipelineJobs = []struct {
	name    string
	ordered bool // the order of the lines counts
	define  func(Collection[string, int])
	want    func([]row) []string
}{
	{"identity reduce", false, func(c Collection[string, int]) { c.Grouped().Reducers(3).Save() }, plainLines},
	{
		"descending", true,
		func(c Collection[string, int]) { c.SortedDescending().Save() },
		func(rows []row) []string {
			return plainLines(slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(b.key, a.key) }))
		},
	}, {
		"descending field", true,
		func(c Collection[string, int]) {
			type key struct {
				Name   string
				Serial int `mr:"desc"`
			}
			Map(c, func(name string, serial int, out Out[key, None]) error {
				out.Emit(key{name, serial}, None{})
				return nil
			}).Sorted().Save()
		},
		func(rows []row) []string { return plainLines(sortedRows(backwards(rows))) },
	}, {
		"sorted values", false,
		func(c Collection[string, int]) { Reduce(negated(c).SortValues(), listSerials).Save() },
		func(rows []row) []string { return perKey(rows, negatedBackwards) },
	}, {
		"sorted values of descending keys", true,
		func(c Collection[string, int]) {
			Reduce(negated(c).SortValues().SortedDescending(), listSerials).Save()
		},
		func(rows []row) []string { return backwards(perKey(rows, negatedBackwards)) },
	}, {
		"sorted keys and values without a reducer", true,
		func(c Collection[string, int]) { negated(negated(c).Sorted().SortValues()).Save() },
		func(rows []row) []string { return plainLines(sortedRows(backwards(rows))) },
	}, {
		"combiner", false,
		func(c Collection[string, int]) { Reduce(c.Combine(sumSerials), sumSerials).Save() },
		func(rows []row) []string { return perKey(rows, sumOf) },
	}, {
		"combiner of sorted values", true,
		func(c Collection[string, int]) {
			Reduce(Reduce(c.SortValues().Combine(leastThree), leastThree).SortValues().Sorted(), listSerials).Save()
		},
		func(rows []row) []string { return perKey(rows, func(s []int) any { return s[:min(len(s), 3)] }) },
	}, {
		"partitioner before a fold", false,
		func(c Collection[string, int]) { c.PartitionBy(bySerial).Reducers(2).Fold(Sum).Save() }, sumsByParity,
	}, {
		"partitioner before a combiner", false,
		func(c Collection[string, int]) {
			Reduce(c.PartitionBy(bySerial).Reducers(2).Combine(sumSerials).SortValues(), sumSerials).Save()
		}, sumsByParity,
	}, {
		"partitioner after a fold", false,
		func(c Collection[string, int]) { c.Fold(Sum).PartitionBy(bySerial).Save() },
		func(rows []row) []string { return perKey(rows, sumOf) },
	}, {
		"loop over folded keys", true,
		func(c Collection[string, int]) {
			ReduceAll(c.Fold(Sum), func(keys Records[string, Values[int]], out Out[string, string]) error {
				for key, sums := range keys.All() {
					out.Emit(key, fmt.Sprint(slices.Collect(sums.All())))
				}
				return nil
			}).Save()
		},
		func(rows []row) []string { return perKey(rows, func(s []int) any { return []any{sumOf(s)} }) },
	}, {
		"loop that stops early", true,
		func(c Collection[string, int]) {
			ReduceAll(c, func(keys Records[string, Values[int]], out Out[string, int]) error {
				for key, serials := range keys.All() {
					return sumSerials(key, serials, out)
				}
				return nil
			}).Save()
		},
		func(rows []row) []string { return perKey(rows, sumOf)[:min(len(rows), 1)] },
	}, {
		"own loop, set-up and close", false,
		func(c Collection[string, int]) {
			var sums map[string]int
			MapAll(c, func(rows Records[string, int], _ Out[string, int]) error {
				for key, serial := range rows.All() {
					sums[key] += serial
				}
				return nil
			}).Setup(func() error {
				sums = map[string]int{}
				return nil
			}).Close(func(out Out[string, int]) error {
				for key, sum := range sums {
					out.Emit(key, sum)
				}
				return nil
			}).Fold(Sum).Save()
		},
		func(rows []row) []string { return perKey(rows, sumOf) },
	}, {
		"fork of a random mapper", false,
		func(c Collection[string, int]) {
			random := Map(c, func(key string, _ int, out Out[string, int]) error {
				out.Emit(key, rand.IntN(1000))
				return nil
			})
			Union(random, negated(random)).Fold(Sum).Save()
		},
		func(rows []row) []string { return perKey(rows, func([]int) any { return 0 }) },
	}, {
		"fork into two outputs", true,
		func(c Collection[string, int]) { c.Save(Named("plain")); c.Sorted().Save(Named("sorted")) },
		func(rows []row) []string { return plainLines(slices.Concat(rows, sortedRows(rows))) },
	}, {
		"sorted union with itself", true,
		func(c Collection[string, int]) { Union(c, c, where(c, isLeft)).Sorted().SortValues().Save() },
		func(rows []row) []string {
			all := slices.Concat(rows, rows, rowsWhere(rows, isLeft))
			slices.SortFunc(all, func(a, b row) int { return a.serial - b.serial })
			return plainLines(sortedRows(all))
		},
	}, {
		"inner join", false,
		func(c Collection[string, int]) { Join(where(c, isLeft), where(c, isRight)).Save() },
		func(rows []row) []string {
			return naiveJoin(rows, func(key string, l, r Maybe[int]) string { return tabbed(l.OK && r.OK, key, l.Value, r.Value) })
		},
	}, {
		"left join", false,
		func(c Collection[string, int]) {
			LeftJoin(where(c, isLeft).Sorted(), where(c, isRight)).Grouped().Save()
		},
		func(rows []row) []string {
			return naiveJoin(rows, func(key string, l, r Maybe[int]) string { return tabbed(l.OK, key, l.Value, r.Value, r.OK) })
		},
	}, {
		"full join", false,
		func(c Collection[string, int]) { FullJoin(where(c, isLeft), where(c, isRight)).Save() },
		func(rows []row) []string {
			return naiveJoin(rows, func(key string, l, r Maybe[int]) string { return tabbed(true, key, l.Value, l.OK, r.Value, r.OK) })
		},
	},
}

func sumsByParity(rows []row) []string {
	evens, odds := rowsWhere(rows, func(n int) bool { return n%2 == 0 }), rowsWhere(rows, func(n int) bool { return n%2 == 1 })
	return append(perKey(evens, sumOf), perKey(odds, sumOf)...)
}

func backwards[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

func TestPipelinesAgreeWithNaiveMapReduce(t *testing.T) {
	for number, job := range pipelineJobs {
		t.Run(job.name, func(t *testing.T) {
			for seed := range (*seeds + 1) / 2 {
				r := rand.New(rand.NewPCG(seed, uint64(100+number)))
				rows, files := randomRows(r)
				h := newHarness(t, files...).randomize(r)
				h.config.SkipBad = r.IntN(2) // which must change nothing
				got, want := linesOf(strings.Join(h.mustRun(func(j *Job) { job.define(readRows(j)) }), "")), job.want(rows)
				if !job.ordered {
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) {
					t.Fatalf("seed %d: the %d lines differ from the %d wanted", seed, len(got), len(want))
				}
			}
		})
	}
}

func TestUnionBeforeAHashShuffleAddsNoStage(t *testing.T) {
	described, err := newProgram("test", func(job *Job) {
		negated(Union(readRows(job).Maps(7), readRows(job))).Fold(Sum).Save()
	}).Describe(plan.Config{})
	must(t, err)
	if s := described.Stages; len(s) != 3 || s[0].Maps != 7 || s[1].Maps != 0 || !slices.Equal(s[2].Inputs, []int{0, 1}) {
		t.Errorf("got %+v", s)
	}
}

func TestPartitionerChoosesSortedParts(t *testing.T) {
	rows, file := numberedRows(3000, 500)
	h := newHarness(t, file)
	h.splitSize, h.maps, h.buckets, h.reducers = 5000, 3, 12, 3
	for i, part := range h.mustRun(func(job *Job) { readRows(job).PartitionBy(bySerial).Save() }) {
		if !slices.Equal(linesOf(part), plainLines(sortedRows(rowsWhere(rows, func(n int) bool { return n%3 == i })))) {
			t.Errorf("part %d is wrong", i)
		}
	}
}

func TestJoinOfAKeyLargerThanMemorySpills(t *testing.T) {
	rows, file := numberedRows(60_000, 1)
	h := newHarness(t, file)
	h.memory = 1
	parts := h.mustRun(func(job *Job) {
		Join(where(readRows(job), func(n int) bool { return n < 2 }), readRows(job)).Save()
	})
	var want []string
	for left := range 2 {
		want = append(want, eachRow(rows, func(r row) string { return tabbed(true, r.key, left, r.serial) })...)
	}
	if !slices.Equal(linesOf(parts[0]), want) || h.counters[plan.SpilledBytes] == 0 {
		t.Errorf("wrong rows, or no spill: %v", h.counters)
	}
}

func TestSortFullOfDuplicatesIsBalancedAndStable(t *testing.T) {
	var file strings.Builder
	var rows []row
	for i := range 40_000 {
		if rows = append(rows, row{"key5", i}); i%10 == 0 {
			rows[i].key = fmt.Sprint("key", i*7919%9973)
		}
		fmt.Fprintln(&file, rows[i].key, i)
	}
	h := newHarness(t, file.String())
	h.splitSize, h.maps, h.buckets, h.reducers = 10_000, 20, 16, 4
	parts := h.mustRun(func(job *Job) { readRows(job).Sorted().Save() })
	for i, part := range parts {
		if n := len(linesOf(part)); n < 6000 || n > 14_000 {
			t.Errorf("part %d has %d of 40000 lines", i, n)
		}
	}
	if !slices.Equal(linesOf(strings.Join(parts, "")), plainLines(sortedRows(rows))) {
		t.Error("the lines are out of order")
	}
	h.program = nil
	if parts = h.mustRun(func(job *Job) { Reduce(readRows(job).Sorted(), sumSerials).Save() }); !slices.Equal(linesOf(strings.Join(parts, "")), perKey(rows, sumOf)) {
		t.Error("a reducer's key was divided")
	}
}
