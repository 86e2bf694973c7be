package flow_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/mr"
)

// reduceOnce runs one task for each stage of a job with one shuffle. It returns
// the reducer's heaviest keys, and what it said of its progress as shares of its input.
func reduceOnce(t *testing.T, text string, define func(*mr.Job)) (heaviest []plan.HeavyKey, shares []float64) {
	t.Helper()
	const buckets = 5
	program, dir := mr.Compile("test", define), t.TempDir()
	described, err := program.Describe(plan.Config{})
	if err != nil {
		t.Fatal(err)
	}
	var sources []plan.Source
	var shuffled int64
	for number, stage := range described.Stages {
		task := &plan.Task{
			Fingerprint: described.Fingerprint, Stage: number, Tasks: 1, SplitCount: 1, Memory: 1 << 20, Layout: plan.Layout{Buckets: buckets},
			Splits: []plan.Split{{FileSize: int64(len(text)), Length: int64(len(text))}},
		}
		if !stage.ReadsFiles() {
			task.Splits, task.Sources, task.Buckets = nil, sources, plan.Range{To: buckets}
		}
		path := filepath.Join(dir, fmt.Sprint(number))
		result, err := program.Run(task, engine.Env{
			Output: io.Discard, ShufflePath: path, ScratchDir: dir,
			Open: func(_ int, offset, length int64) (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader(text[offset : offset+length])), nil
			},
			SetRead: func(bytes int64) { shares = append(shares, float64(bytes)/float64(shuffled)) },
		})
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, plan.Source{Path: path, Stage: number, Digest: result.Digest})
		shuffled, heaviest = shuffled+result.Bytes, result.Heaviest
	}
	return heaviest, shares
}

// linesWith returns the lines that do not start with except, as keys with a value.
func linesWith[V any](job *mr.Job, except string, value func(offset int64) V) mr.Collection[string, V] {
	return mr.Map(job.Lines(), func(offset int64, line string, out mr.Out[string, V]) error {
		if !strings.HasPrefix(line, except) {
			out.Emit(line, value(offset))
		}
		return nil
	})
}

func texts(job *mr.Job, except string) mr.Collection[string, string] {
	return linesWith(job, except, func(offset int64) string { return fmt.Sprint(offset) })
}

// reading saves the result of a reducer that reads up to limit values of each key.
func reading[V any](limit int, in mr.Collection[string, V]) {
	mr.Reduce(in, func(key string, values mr.Values[V], out mr.Out[string, int]) error {
		read := 0
		if limit > 0 {
			for range values.All() {
				if read++; read == limit {
					break
				}
			}
		}
		out.Emit(key, read)
		return nil
	}).Save()
}

func TestHeaviestKeysAreExact(t *testing.T) {
	const all, nothing = 1 << 30, "-"
	once := func(string) int64 { return 1 }
	// Keys that start with a or b are on one side of a join only.
	sides := func(key string) int64 { return 1 + int64(strings.Count(key, "c")) }
	jobs := map[string]struct {
		define func(*mr.Job)
		copies func(key string) int64
	}{
		"all values":    {func(j *mr.Job) { reading(all, texts(j, nothing)) }, once},
		"some values":   {func(j *mr.Job) { reading(3, texts(j, nothing)) }, once},
		"no values":     {func(j *mr.Job) { reading(0, texts(j, nothing)) }, once},
		"sorted values": {func(j *mr.Job) { reading(2, texts(j, nothing).SortValues()) }, once},
		"sorted keys":   {func(j *mr.Job) { reading(2, texts(j, nothing).Sorted()) }, once},
		"empty values":  {func(j *mr.Job) { reading(2, linesWith(j, nothing, func(int64) struct{} { return struct{}{} })) }, once},
		"inner join":    {func(j *mr.Job) { mr.Join(texts(j, "a"), texts(j, "b")).Save() }, sides},
		"full join":     {func(j *mr.Job) { mr.FullJoin(texts(j, "a"), texts(j, "b")).Save() }, sides},
	}
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		counts, lines := map[string]int64{}, []string{}
		for i := range 60 {
			side := random.IntN(3)
			key := fmt.Sprint("abc"[side:side+1], i)
			counts[key] = 1 + random.Int64N(120)
			if side < 2 && seed%2 == 0 && i < 4 {
				counts[key] = 1 + random.Int64N(20_000) // enough to spill
			}
			lines = append(lines, slices.Repeat([]string{key}, int(counts[key]))...)
		}
		random.Shuffle(len(lines), func(a, b int) { lines[a], lines[b] = lines[b], lines[a] })
		for name, job := range jobs {
			weight := func(key string) int64 { return counts[key] * job.copies(key) }
			want := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(weight(b), weight(a)) })
			got, shares := reduceOnce(t, strings.Join(lines, "\n"), job.define)
			if !slices.EqualFunc(got, want[:plan.MaxHeavyKeys], func(got plan.HeavyKey, want string) bool {
				return got.Records == weight(want) && got.Records == weight(got.Key)
			}) {
				t.Errorf("seed %d, %s: got %v, want %v with %d records at the top", seed, name, got, want[:plan.MaxHeavyKeys], weight(want[0]))
			}
			if !slices.IsSorted(shares) || shares[len(shares)-1] < 0.99 || shares[len(shares)-1] > 1 {
				t.Errorf("seed %d, %s: progress went %v", seed, name, shares)
			}
		}
	}
}

func TestProgressMovesWithinOneKey(t *testing.T) {
	_, shares := reduceOnce(t, strings.Repeat("key\n", 50_000), func(j *mr.Job) { reading(1<<30, texts(j, "-")) })
	if !slices.ContainsFunc(shares, func(share float64) bool { return share > 0.6 && share < 0.9 }) {
		t.Errorf("progress went %v", shares)
	}
}

func TestWhichKeysAreNamed(t *testing.T) {
	for name, define := range map[string]func(*mr.Job){
		"a fold":       func(j *mr.Job) { linesWith(j, "-", func(int64) int { return 1 }).Fold(mr.Sum).Save() },
		"a plain sort": func(j *mr.Job) { texts(j, "-").Sorted().Save() },
		"lone records": func(j *mr.Job) { reading(1, texts(j, "a")) },
	} {
		if got, _ := reduceOnce(t, "a\na\na\nb\n", define); got != nil {
			t.Errorf("%s named %v", name, got)
		}
	}
	got, _ := reduceOnce(t, strings.Repeat("x\xff"+strings.Repeat("é", 100)+"\n", 2), func(j *mr.Job) { reading(1, texts(j, "-")) })
	if key := got[0].Key; len(key) > plan.MaxHeavyKey || !utf8.ValidString(key) || !strings.HasSuffix(key, "é...") {
		t.Errorf("a long key became %q", key)
	}
}
