package mr_test

import (
	"os"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/mr"
	"github.com/mrmesh/mrnode/mr/mrtest"
)

// A job's main function passes its plan function to [mr.Main]. These examples pass
// it to [mrtest.Print] instead, which runs it on inline data.
func Example() {
	wordCount := func(job *mr.Job) {
		words := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
			for word := range mr.Words(line) {
				out.Emit(word, 1)
			}
			return nil
		})
		words.Fold(mr.Sum).Sorted().Save()
	}
	mrtest.Print(wordCount, mrtest.Input("to be or not to be\n"))
	// Output:
	// be	2
	// not	1
	// or	1
	// to	2
}

// This lists each user's pages, in the order of the input.
func ExampleReduce() {
	mrtest.Print(func(job *mr.Job) {
		visits := mr.KeyValues(job, ",").Sorted()
		mr.Reduce(visits, func(user string, pages mr.Values[string], out mr.Out[string, string]) error {
			out.Emit(user, strings.Join(slices.Collect(pages.All()), " "))
			return nil
		}).Save()
	}, mrtest.Input("bob,/shop\nann,/home\nbob,/cart\n"))
	// Output:
	// ann	/home
	// bob	/shop /cart
}

// A mean of means would be wrong, so this folds a sum and a count, and then divides.
func ExampleCollection_Fold() {
	type tally struct{ sum, count int }
	mrtest.Print(func(job *mr.Job) {
		tallies := mr.Map(mr.KeyValues(job, ","), func(city, text string, out mr.Out[string, tally]) error {
			degrees, err := mr.Int(text)
			if err != nil {
				return err
			}
			out.Emit(city, tally{degrees, 1})
			return nil
		})
		totals := tallies.Fold(func(a, b tally) tally { return tally{a.sum + b.sum, a.count + b.count} })
		mr.Map(totals.Sorted(), func(city string, t tally, out mr.Out[string, float64]) error {
			out.Emit(city, float64(t.sum)/float64(t.count))
			return nil
		}).Save()
	}, mrtest.Input("oslo,1\nrome,18\noslo,2\noslo,6\nrome,21\n"))
	// Output:
	// oslo	3
	// rome	19.5
}

// A struct key sorts field by field. A job that needs no value emits [mr.None].
func ExampleCollection_Sorted() {
	type score struct {
		Points int `mr:"desc"`
		Player string
	}
	mrtest.Print(func(job *mr.Job) {
		mr.Map(mr.CSV[score](job), func(_ int64, s score, out mr.Out[score, mr.None]) error {
			out.Emit(s, mr.None{})
			return nil
		}).Sorted().Save()
	}, mrtest.Input("player,points\ncy,9\nbob,12\nann,9\n"))
	// Output:
	// 12	bob
	// 9	ann
	// 9	cy
}

func ExampleCSV() {
	type order struct {
		Customer string
		Amount   int `csv:"cents"`
	}
	mrtest.Print(func(job *mr.Job) {
		mr.Map(mr.CSV[order](job), func(_ int64, o order, out mr.Out[string, int]) error {
			out.Emit(o.Customer, o.Amount)
			return nil
		}).Fold(mr.Max).Sorted().SaveJSONLines()
	}, mrtest.Input("id;customer;cents\n1;ann;250\n2;bob;900\n3;ann;50\n"))
	// Output:
	// {"key":"ann","value":250}
	// {"key":"bob","value":900}
}

// On the command line, the inputs are -i orders=PATH -i cities=PATH.
func ExampleJoin() {
	mrtest.Print(func(job *mr.Job) {
		orders := mr.KeyValues(job.Input("orders"), ",")
		cities := mr.KeyValues(job.Input("cities"), ",")
		mr.Join(orders, cities).Save()
	}, mrtest.NamedInput("orders", "ann,tea\nbob,jam\nann,pie\n"), mrtest.NamedInput("cities", "ann,Oslo\n"))
	// Unordered output:
	// ann	tea	Oslo
	// ann	pie	Oslo
}

func ExampleSide() {
	mrtest.Print(func(job *mr.Job) {
		banned := mr.Side(job, "banned", func(files []mr.SideFile) ([]string, error) {
			text, err := os.ReadFile(files[0].Path)
			return strings.Fields(string(text)), err
		})
		mr.Map(mr.KeyValues(job, ","), func(user, page string, out mr.Out[string, string]) error {
			if !slices.Contains(banned.Get(), user) {
				out.Emit(user, page)
			}
			return nil
		}).Save()
	}, mrtest.Input("ann,/home\nbob,/shop\n"), mrtest.NamedInput("banned", "ann\n"))
	// Output:
	// bob	/shop
}

// A collection that is used twice forks. Each branch here has a folder of its own.
func ExampleNamed() {
	mrtest.Print(func(job *mr.Job) {
		times := mr.KeyValues(job, " ")
		times.Fold(mr.Min).Save(mr.Named("first"))
		times.Fold(mr.Max).Save(mr.Named("last"))
	}, mrtest.Input("ann 09:15\nann 17:40\nann 08:05\n"))
	// Output:
	// first/
	// ann	08:05
	// last/
	// ann	17:40
}

// On the command line, the parameter is -p prefix=WARN.
func ExampleParam() {
	mrtest.Print(func(job *mr.Job) {
		prefix := mr.Param(job, "prefix", "ERROR")
		mr.Map(job.Lines(), func(offset int64, line string, out mr.Out[int64, string]) error {
			if strings.HasPrefix(line, prefix) {
				out.Emit(offset, line)
			}
			return nil
		}).Save()
	}, mrtest.Input("ERROR disk\nWARN slow\n"), mrtest.Param("prefix", "WARN"))
	// Output:
	// 11	WARN slow
}
