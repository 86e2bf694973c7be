package main

import (
	"fmt"
	"math/bits"
	"strconv"
	"time"
)

// A kind returns a function that appends one line, without its newline.
var kinds = map[string]func(r *rng, size int) func([]byte) []byte{
	"weather": weather, "text": text, "records": records, "visits": visits,
	"csv": visits, "quoted-csv": quotedVisits, "jsonl": jsonVisits,
	"orders": orders, "customers": customers, "hits": hits, "links": links,
	"sorted": inOrder(1), "reversed": inOrder(-1), "equal": equal, "prefixed": keys(100, 16), "long-keys": keys(0, 1024),
	"distinct": distinct, "big-values": bigValues, "hot-visits": hotVisits, "non-ascii": nonASCII, "go-source": goSource,
}

// pad appends n as exactly width decimal digits.
func pad(b []byte, n, width int) []byte {
	b = append(b, "0000000000"[:width]...)
	for i := len(b) - 1; n > 0; i, n = i-1, n/10 {
		b[i] = byte('0' + n%10)
	}
	return b
}

// weather: 0067011990999991950051507+0000+, year in [15:19], temperature in [25:30].
func weather(r *rng, _ int) func([]byte) []byte {
	return func(b []byte) []byte {
		b = pad(append(b, "0067"...), 11990+r.intn(1000), 6)
		b = pad(append(b, "99999"...), 1901+r.intn(120), 4)
		b = pad(pad(pad(b, 1+r.intn(12), 2), 1+r.intn(28), 2), r.intn(24), 2)
		// Bell-shaped, so that each year has a maximum of its own.
		t, sign := r.intn(300)+r.intn(300)+r.intn(300)+r.intn(300)-550, byte('+')
		if t < 0 {
			t, sign = -t, '-'
		}
		return append(pad(append(b, sign), t, 4), '+')
	}
}

// vocabulary returns n distinct words; as in prose, the early ones are short.
func vocabulary(r *rng, n int) []string {
	const letters = "eeeeeeeeeeeetttttttttaaaaaaaaooooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
	words, seen := make([]string, 0, n), make(map[string]bool, n)
	for len(words) < n {
		rank := bits.Len(uint(len(words)))
		w := make([]byte, 2+rank/5+r.intn(2+rank/3))
		for i := range w {
			w[i] = letters[r.intn(len(letters))]
		}
		if s := string(w); !seen[s] {
			seen[s], words = true, append(words, s)
		}
	}
	return words
}

// text: 8 to 16 words a line, Zipf(1.07) over a million words.
func text(r *rng, _ int) func([]byte) []byte {
	words := vocabulary(r, 1e6)
	rank := zipf(r, len(words), 1.07)
	return func(b []byte) []byte {
		for n := 8 + r.intn(9); n > 0; n-- {
			b = append(append(b, words[rank()]...), ' ')
		}
		return b[:len(b)-1]
	}
}

// records: 10 key bytes in '!'..'~', TAB, 88 payload bytes. As in gensort, the payload
// is hex digits partly in runs, so LZ codecs with no entropy stage compress it too.
func records(r *rng, _ int) func([]byte) []byte {
	const hex = "0123456789ABCDEF"
	return func(b []byte) []byte {
		for range 10 {
			b = append(b, byte('!'+r.intn(94)))
		}
		b = append(b, '\t')
		for range 2 {
			x := r.next()
			for i := range 12 {
				b = append(b, hex[x>>(4*i)&15])
			}
			for i := range 4 {
				c := hex[x>>(48+4*i)&15]
				b = append(b, c, c, c, c, c, c, c, c)
			}
		}
		return b
	}
}

// visits: sourceIP,destURL,date,revenue_cents,country. About one address per 4 rows
// and one URL per 50. Half of an address's visits go to one URL, so DISTINCT matters.
func visits(r *rng, size int) func([]byte) []byte {
	countries := []string{"USA", "CHN", "IND", "BRA", "DEU", "GBR", "FRA", "JPN", "NGA", "MEX", "IDN", "CAN"}
	rows := size / 70
	words := vocabulary(r, 4096)
	urls := make([]string, rows/50+1)
	for i := range urls {
		urls[i] = fmt.Sprintf("http://%s.example/%s/%d", words[r.intn(4096)], words[r.intn(4096)], i)
	}
	dates := make([]string, 7305)
	for i := range dates {
		dates[i] = time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	salt := r.next()
	return func(b []byte) []byte {
		visitor := rng(salt + uint64(r.intn(rows/4+1)))
		ip := visitor.next()
		for i, sep := range []byte("...,") {
			b = append(strconv.AppendUint(b, ip>>(8*i)&255, 10), sep)
		}
		country, url := countries[visitor.intn(len(countries))], visitor.intn(len(urls))
		if r.intn(2) == 0 {
			url = r.intn(len(urls))
		}
		b = append(append(b, urls[url]...), ',')
		b = append(append(b, dates[r.intn(len(dates))]...), ',')
		b = append(strconv.AppendInt(b, int64(1+r.intn(99999)), 10), ',')
		return append(b, country...)
	}
}
