// Aggregate sums the revenue of each address, from lines of the form
// address,url,date,cents,country.
package main

import "github.com/mrmesh/mrnode/mr"

func main() {
	mr.Main("aggregate", func(job *mr.Job) {
		revenue := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, int]) error {
			var address, amount string
			if err := mr.Fields(line, ',', &address, nil, nil, &amount); err != nil {
				return err
			}
			cents, err := mr.Int(amount)
			if err != nil {
				return err
			}
			out.Emit(address, cents)
			return nil
		})
		revenue.Fold(mr.Sum).Save()
	})
}
