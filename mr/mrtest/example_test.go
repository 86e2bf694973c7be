package mrtest_test

import (
	"github.com/mrmesh/mrnode/mr"
	"github.com/mrmesh/mrnode/mr/mrtest"
)

// In a test, [mrtest.Run] takes the same options and returns the result.
func Example() {
	totals := func(job *mr.Job) {
		mr.Map(mr.KeyValues(job, ","), func(customer, amount string, out mr.Out[string, int]) error {
			cents, err := mr.Int(amount)
			if err != nil {
				return err
			}
			out.Emit(customer, cents)
			return nil
		}).Fold(mr.Sum).Save()
	}
	mrtest.Print(totals, mrtest.Input("ann,250\nann,lots\nann,5\nann,50\n"), mrtest.Flags("--skip-bad=1"))
	// Output:
	// ann	305
}

func ExampleFile() {
	mrtest.Print(func(job *mr.Job) {
		mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
			out.Emit(job.Task().File, line)
			return nil
		}).Save()
	}, mrtest.File("", "logs/monday", "up\n"), mrtest.File("", "logs/tuesday", "down\n"))
	// Output:
	// logs/monday	up
	// logs/tuesday	down
}

func ExamplePrint_failure() {
	mrtest.Print(func(job *mr.Job) {
		mr.RequiredParam[string](job, "pattern")
		job.Lines().Save()
	}, mrtest.Input("a line\n"))
	// Output:
	// the job needs -p pattern=VALUE
}
