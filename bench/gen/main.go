// Gen writes deterministic benchmark input to standard output.
//
//	go run ./bench/gen KIND SIZE_MB SEED > file
//
// It writes whole lines and stops at the first that reaches SIZE_MB * 10^6 bytes,
// or a tenth of that for the customers that go with so many orders.
// Only integer arithmetic is used, but for the one-off Zipf table.
package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

func main() {
	if len(os.Args) != 4 || kinds[os.Args[1]] == nil {
		fail("usage: go run ./bench/gen " + strings.Join(slices.Sorted(maps.Keys(kinds)), "|") + " SIZE_MB SEED > file")
	}
	mb, err1 := strconv.ParseUint(os.Args[2], 10, 32)
	seed, err2 := strconv.ParseUint(os.Args[3], 10, 64)
	if err1 != nil || err2 != nil {
		fail("gen: SIZE_MB and SEED must be whole numbers")
	}
	r, size := rng(seed), int(mb)*1e6
	if os.Args[1] == "customers" {
		size /= customersPart
	}
	line := kinds[os.Args[1]](&r, size)
	w := bufio.NewWriterSize(os.Stdout, 1<<20)
	_, _ = w.WriteString(headers[os.Args[1]]) // an error sticks
	var b []byte
	for n := 0; n < size; n += len(b) {
		b = append(line(b[:0]), '\n')
		if _, err := w.Write(b); err != nil {
			fail(err)
		}
	}
	if err := w.Flush(); err != nil {
		fail(err)
	}
}

func fail(msg any) {
	fmt.Fprintln(os.Stderr, msg)
	os.Exit(1)
}
