// Invert counts the distinct addresses that visited each URL, from lines of the
// form address,url,date,cents,country.
package main

import "github.com/mrmesh/mrnode/mr"

func main() {
	mr.Main("invert", func(job *mr.Job) {
		visits := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, string]) error {
			var address, url string
			if err := mr.Fields(line, ',', &address, &url); err != nil {
				return err
			}
			out.Emit(url, address)
			return nil
		})
		seen := make(map[string]struct{})
		visitors := mr.Reduce(visits, func(url string, addresses mr.Values[string], out mr.Out[string, int]) error {
			clear(seen)
			for address := range addresses.All() {
				seen[address] = struct{}{}
			}
			out.Emit(url, len(seen))
			return nil
		})
		visitors.Save()
	})
}
