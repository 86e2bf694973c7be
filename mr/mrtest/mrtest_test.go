package mrtest_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/mr"
	"github.com/mrmesh/mrnode/mr/mrtest"
)

func numbers(in mr.Input) mr.Collection[string, float64] {
	return mr.Map(mr.KeyValues(in, " "), func(key, text string, out mr.Out[string, float64]) error {
		x, err := strconv.ParseFloat(text, 64)
		out.Emit(key, x)
		return err
	})
}

func TestInputsParametersOutputsAndCounters(t *testing.T) {
	result := mrtest.Run(t, func(job *mr.Job) {
		scale := mr.Param(job, "scale", 1.0)
		unit := mr.Side(job, "unit", func(files []mr.SideFile) (string, error) {
			text, err := os.ReadFile(files[0].Path)
			return files[0].Name + ":" + string(text), err
		})
		all := mr.Union(numbers(job), numbers(job.Input("more")))
		all.Fold(mr.Sum).Save()
		mr.Map(all.Fold(mr.Max), func(key string, x float64, out mr.Out[string, string]) error {
			job.Counter("keys").Add(1)
			out.Emit(key, fmt.Sprint(x*scale, " ", unit.Get()))
			return nil
		}).Save(mr.Named("most"))
	}, mrtest.Input("a 1\nb 2\nb x\n"), mrtest.NamedInput("more", "a 3\n"), mrtest.File("unit", "si/length", "m"),
		mrtest.Param("scale", 10), mrtest.Flags("--skip-bad=1"))
	got := fmt.Sprint(result.Output(), result.Named("most"), result.Counters["keys"], len(result.Skipped))
	if want := "a\t4\nb\t2\na\t30 si/length:m\nb\t20 si/length:m\n2 1"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if want := `"input-0", line 3`; !strings.Contains(result.Skipped[0], want) {
		t.Errorf("%q lacks %q", result.Skipped[0], want)
	}
}

func TestLeastPricesWithDecimalCommas(t *testing.T) {
	type offer struct {
		Item  string
		Price float64
	}
	result := mrtest.Run(t, func(job *mr.Job) {
		mr.Map(mr.CSV[offer](job, mr.DecimalMark(',')), func(_ int64, o offer, out mr.Out[string, float64]) error {
			out.Emit(o.Item, o.Price)
			return nil
		}).Fold(mr.Min).SaveCSV(mr.Separator(';'), mr.DecimalMark(','))
	}, mrtest.Input("item;price\nbed;1.200,5\nbed;1.100,25\nbed;1.300\n"))
	if got, want := result.Output(), "key;value\nbed;1100,25\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFoldsAndCombinersAreChecked(t *testing.T) {
	type records = mr.Collection[string, float64]
	fold := func(f func(a, b float64) float64) func(records) records {
		return func(c records) records { return c.Fold(f) }
	}
	combine := func(finish func(sum, count float64) float64) func(records) records {
		reducer := func(key string, values mr.Values[float64], out mr.Out[string, float64]) error {
			var sum, count float64
			for x := range values.All() {
				sum, count = sum+x, count+1
			}
			out.Emit(key, finish(sum, count))
			return nil
		}
		return func(c records) records { return mr.Reduce(c.Combine(reducer), reducer) }
	}
	for name, test := range map[string]struct {
		step func(records) records
		want string // empty for success
	}{
		"sum that rounds": {fold(mr.Sum), ""},
		"combined sum":    {combine(func(sum, _ float64) float64 { return sum }), ""},
		"first":           {fold(func(a, _ float64) float64 { return a }), `on key "k": it is not commutative: ["0.1", "0.2"] gives ["0.1"]`},
		"halfway":         {fold(func(a, b float64) float64 { return (a + b) / 2 }), "it is not associative"},
		"combined mean":   {combine(func(sum, count float64) float64 { return sum / count }), "it is not associative"},
		"combined count":  {combine(func(_, count float64) float64 { return count }), "it is not associative"},
	} {
		_, err := mrtest.Try(t, func(job *mr.Job) { test.step(numbers(job)).Save() }, mrtest.Input("j 1\nk 0.1\nk 0.2\nk -0.3\n"))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
