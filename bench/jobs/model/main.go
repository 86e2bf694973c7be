// Model has a job for each type of key and each kind of shuffle, chosen by -p run.
// All but big-values read lines such as "190.49.149.106,http://a.example/b/15445,2019-05-29,22831,IND".
package main

import (
	"errors"
	"time"

	"github.com/mrmesh/mrnode/mr"
)

type visit struct {
	address, day, country string
}

type dayAndCountry struct{ Day, Country string }

type countryAndNumber struct {
	Country string
	Number  int
}

// The first five have the same groups, and so have the three after them.
var jobs = map[string]func(*mr.Job){
	"string": sumBy(func(v visit) string { return v.day }),
	"bytes": func(job *mr.Job) {
		var key []byte
		sumBy(func(v visit) []byte { key = append(key[:0], v.day...); return key })(job)
	},
	"int":   sumBy(dayNumber),
	"float": sumBy(func(v visit) float64 { return float64(dayNumber(v)) }),
	"time":  sumBy(func(v visit) time.Time { return time.Unix(int64(dayNumber(v))*86400, 0) }),
	"glued": func(job *mr.Job) {
		var key []byte
		sumBy(func(v visit) []byte { key = append(append(key[:0], v.day...), v.country...); return key })(job)
	},
	"struct": sumBy(func(v visit) dayAndCountry { return dayAndCountry{v.day, v.country} }),
	"mixed":  sumBy(func(v visit) countryAndNumber { return countryAndNumber{v.country, dayNumber(v)} }),

	"join":       func(job *mr.Job) { mr.Join(withMaxima(job)).Save() },
	"left-join":  func(job *mr.Job) { mr.LeftJoin(withMaxima(job)).Save() },
	"full-join":  func(job *mr.Job) { mr.FullJoin(withMaxima(job)).Save() },
	"reduce":     func(job *mr.Job) { mr.Reduce(centsByAddress(job), sum).Save() },
	"combine":    func(job *mr.Job) { mr.Reduce(centsByAddress(job).Combine(sum), sum).Save() },
	"values":     func(job *mr.Job) { mr.Reduce(centsByAddress(job).SortValues(), sum).Save() },
	"descending": func(job *mr.Job) { centsByAddress(job).SortedDescending().Save() },
	"big-values": func(job *mr.Job) { mr.KeyValues(job, "\t").Sorted().Save() },
	"partition": func(job *mr.Job) {
		mr.Reduce(centsByAddress(job).PartitionBy(func(address string, _, n int) int { return int(address[len(address)-1]) % n }), sum).Save()
	},
}

func main() {
	mr.Main("model", func(job *mr.Job) {
		define := jobs[mr.RequiredParam[string](job, "run")]
		if define == nil {
			job.Fail(errors.New("no job has that name"))
		}
		define(job)
	})
}

func centsBy[K any](job *mr.Job, key func(visit) K) mr.Collection[K, int] {
	return mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[K, int]) error {
		var v visit
		var amount string
		if err := mr.Fields(line, ',', &v.address, nil, &v.day, &amount, &v.country); err != nil {
			return err
		}
		cents, err := mr.Int(amount)
		out.Emit(key(v), cents)
		return err
	})
}

func sumBy[K any](key func(visit) K) func(*mr.Job) {
	return func(job *mr.Job) { centsBy(job, key).Fold(mr.Sum).Save() }
}

func centsByAddress(job *mr.Job) mr.Collection[string, int] {
	return centsBy(job, func(v visit) string { return v.address })
}

// dayNumber reads the digits of a date as one number.
func dayNumber(v visit) (n int) {
	for i := range len(v.day) {
		if v.day[i] != '-' {
			n = n*10 + int(v.day[i]-'0')
		}
	}
	return n
}

func sum(address string, amounts mr.Values[int], out mr.Out[string, int]) error {
	total := 0
	for cents := range amounts.All() {
		total += cents
	}
	out.Emit(address, total)
	return nil
}

// withMaxima returns the visits, and the greatest amount of each address.
func withMaxima(job *mr.Job) (visits, maxima mr.Collection[string, int]) {
	visits = centsByAddress(job)
	return visits, visits.Fold(mr.Max)
}
