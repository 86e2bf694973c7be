package main

import (
	"slices"
	"strings"
	"testing"
)

func TestChecksumsTellOutputsApart(t *testing.T) {
	sum := func(ordered bool, output string, pieceSize int) string {
		got, err := checksumOf(workload{ordered: ordered}, func(c *checksum) error {
			for piece := range slices.Chunk([]byte(output), pieceSize) {
				_, _ = c.Write(piece) // it cannot fail
			}
			return nil
		})
		if err != nil {
			return err.Error()
		}
		return got
	}
	for _, c := range []struct {
		other         string
		ordered, same bool
	}{
		{"ab\ncd\ncd\n", true, true},
		{"cd\nab\ncd\n", false, true},
		{"cd\nab\ncd\n", true, false},
		{"ab\nab\nab\n", false, false},
		{"ab\ncd\n", false, false},
		{"ab\ncd\ncd\ne", false, false},
	} {
		if same := sum(c.ordered, "ab\ncd\ncd\n", 100) == sum(c.ordered, c.other, 2); same != c.same {
			t.Errorf("%+v: same = %v", c, same)
		}
	}
}

func TestReportGivesMediansAndRatiosAndNoticesAMismatch(t *testing.T) {
	results := []result{
		{workload: "maxtemp", engine: "embedded", samples: []sample{{wall: 9}, {wall: 1}, {wall: 2}}, checksum: "x"},
		{workload: "maxtemp", engine: "duckdb", samples: []sample{{wall: 4}, {wall: 6}}, checksum: "x"},
	}
	var out strings.Builder
	report(&out, options{workloads: workloads[:2], engines: engines}, results)
	for _, want := range []string{"| mrnode, embedded | 2.000 | - |", "| mrnode, embedded, against DuckDB | 2.50 | - |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
	if err := compareChecksums(results); err != nil {
		t.Error(err)
	}
	results[1].checksum = "y"
	if compareChecksums(results) == nil {
		t.Error("different checksums passed")
	}
}
