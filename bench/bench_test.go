package main

import (
	"context"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChecksumsTellOutputsApart(t *testing.T) {
	sum := func(ordered bool, output string, pieceSize int) string {
		got, err := checksumOf(t.Context(), workload{ordered: ordered}, func(_ context.Context, to io.Writer) error {
			for piece := range slices.Chunk([]byte(output), pieceSize) {
				_, _ = to.Write(piece) // it cannot fail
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

func measured(workload, engine string, sizeMB int, walls ...float64) result {
	r := result{Version: resultVersion, Workload: workload, Engine: engine, SizeMB: sizeMB, PeakBytes: 800 << 20, Checksum: "x"}
	for _, wall := range walls {
		r.Samples = append(r.Samples, sample{Wall: wall, CPU: 2 * wall})
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSavedResultsBecomeTablesWithVerdicts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results")
	wrong := measured("invert", "duckdb", 1000, 9)
	wrong.Checksum = "y"
	for _, r := range []result{
		measured("maxtemp", "embedded", 1000, 100), // replaced by the next
		measured("maxtemp", "embedded", 1000, 9, 1, 2), measured("maxtemp", "duckdb", 1000, 4, 6),
		measured("maxtemp", "embedded", 10_000, 26),
		measured("sort", "embedded", 1000, 2), measured("sort", "duckdb", 1000, 3),
		measured("invert", "embedded", 1000, 1), wrong,
		measured("tiny", "embedded", 0, 0.02), measured("tiny", "duckdb", 0, 0.03),
		measured("stream-cat", "embedded", 1000, 13), measured("stream-cat", "unix", 1000, 10),
		measured("sort-512MiB", "embedded", 10_000, 30),
	} {
		must(t, r.appendTo(path))
	}
	all, err := loadResults(path)
	must(t, err)
	var out strings.Builder
	report(&out, all)
	for _, want := range []string{
		"| maxtemp | 2.00 | 5.00 |", "| maxtemp | 2.50 (target 2: met) |", "| sort | 1.50 (target 2: **missed**) |",
		"| invert | **outputs differ** |", "| tiny | 1.50 (target 1: met) |", "CPU time 1.30 (at most 1.2: **missed**)",
		"| maxtemp | time 13.0 (at most 12: **missed**); memory 1.00 |", "| sort-512MiB | 800 (under 768: **missed**) |",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
	if err := all.compareChecksums(); err == nil || strings.Count(err.Error(), "gives checksum") != 1 {
		t.Errorf("one pair of outputs differs, but got %v", err)
	}
}

func TestChartHasABarForEachResult(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chart.svg")
	all := results{measured("sort", "embedded", 1000, 1), measured("sort", "duckdb", 1000, 4), measured("sort", "spark", 10, 9)}
	must(t, saveChart(path, all, 1000))
	data, err := os.ReadFile(path)
	must(t, err)
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	must(t, xml.Unmarshal(data, &svg))
	if len(svg.Bars) != 2 || 4*svg.Bars[0].Width != svg.Bars[1].Width {
		t.Errorf("bars: %v", svg.Bars)
	}
}

func TestOnlyAClearlySlowerInterfaceIsDropped(t *testing.T) {
	field := withoutStragglers([]*entrant{{best: 16}, {best: 10}, {best: 13}})
	if len(field) != 2 || field[0].best != 10 || field[1].best != 13 {
		t.Errorf("%d are left, the first with %v", len(field), field[0].best)
	}
}

func TestNamesAreDistinct(t *testing.T) {
	for _, same := range groupBy(strings.Split(names(groups)+","+names(allWorkloads()), ","), strings.Clone) {
		if len(same) > 1 {
			t.Errorf("%s names %d things", same[0], len(same))
		}
	}
}
