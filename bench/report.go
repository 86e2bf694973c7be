package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Targets that hold for all workloads.
const (
	maxStreamingCPU = 1.2 // as a multiple of the pipeline's
	maxGrowth       = 12  // of the time, for ten times the data
)

// comparison says how many times as fast one engine is as another. A target of 0 is none.
type comparison struct {
	ours, theirs string
	target       func(workload) float64
}

var comparisons = []comparison{
	{"embedded", "duckdb", func(w workload) float64 { return cmp.Or(w.overDuckDB, 1) }},
	{"mesh", "spark-3", func(w workload) float64 { return w.overSpark }},
	{"embedded", "unix", func(workload) float64 { return 1 }},
	{"mesh-replicated", "spark-3", nil},
	{"embedded", "spark", nil},
	{"embedded", "hadoop", nil},
	{"embedded", "plain", nil},
	{"embedded", "one-core", nil},
}

// column gives an empty cell where it has no figure.
type column struct {
	title string
	cell  func(workload) string
}

// section is the results of one size.
type section struct {
	results
	sizeMB int
}

func report(out io.Writer, all results) {
	if len(all) == 0 {
		return
	}
	fmt.Fprintf(out, "Medians of %s runs, with the input in the page cache. Machine: %s. Commit: %s.\n",
		distinct(all, func(r result) string { return fmt.Sprint(len(r.Samples)) }),
		distinct(all, func(r result) string { return r.Machine }), distinct(all, func(r result) string { return r.Commit }))
	fmt.Fprintln(out, "mrnode syncs its output and checks checksums; the rivals do neither. Spark is warm, and has the faster of RDD and SQL.")
	fmt.Fprintln(out, "Hadoop's times include the start of its JVM. A JVM's memory follows the heap that it is given.")
	var sizes []int
	for _, r := range all {
		sizes = append(sizes, r.SizeMB)
	}
	slices.Sort(sizes)
	if sizes = slices.Compact(sizes); len(sizes) > 1 && sizes[0] == 0 {
		sizes = sizes[1:] // the ten-line job appears beside the others
	}
	for _, g := range groups {
		for _, size := range sizes {
			if tables := (section{all, size}).tables(g.workloads); tables != "" {
				fmt.Fprintf(out, "\n### %s, %s\n%s", g.name, sizeName(size), tables)
			}
		}
	}
}

func distinct(all results, key func(result) string) string {
	var list []string
	for _, same := range groupBy(all, key) {
		list = append(list, key(same[0]))
	}
	return strings.Join(list, " or ")
}

func (s section) tables(rows []workload) string {
	measuredHere := func(r result) bool {
		_, found := named(rows, r.Workload)
		return found && r.SizeMB == s.sizeMB
	}
	if !slices.ContainsFunc(s.results, measuredHere) {
		return ""
	}
	return table("Wall seconds", rows, s.perEngine(func(_ workload, r result) string { return figure(r.wall()) })) +
		table("Times as fast", rows, s.speedUps()) +
		table("CPU seconds", rows, s.perEngine(func(_ workload, r result) string { return figure(r.cpu()) })) +
		table("Peak MiB, all processes", rows, s.perEngine(peakCell)) +
		table("Times what "+sizeName(s.sizeMB/10)+" takes", rows, s.perEngine(s.growthCell))
}

func (s section) perEngine(cell func(workload, result) string) (columns []column) {
	for _, e := range engines {
		columns = append(columns, column{e.title, func(w workload) string {
			if r, found := s.find(w, s.sizeMB, e.name); found {
				return cell(w, r)
			}
			return ""
		}})
	}
	return columns
}

func (s section) speedUps() (columns []column) {
	for _, c := range comparisons {
		ourEngine, _ := named(engines, c.ours)
		theirEngine, _ := named(engines, c.theirs)
		columns = append(columns, column{ourEngine.title + " against " + theirEngine.title, func(w workload) string {
			ours, haveOurs := s.find(w, s.sizeMB, c.ours)
			theirs, haveTheirs := s.find(w, s.sizeMB, c.theirs)
			if !haveOurs || !haveTheirs {
				return ""
			}
			return c.cell(w, ours, theirs)
		}})
	}
	return columns
}

func (c comparison) cell(w workload, ours, theirs result) string {
	ratio := theirs.wall() / ours.wall()
	switch {
	case ours.contradicts(theirs):
		return "**outputs differ**"
	case c.target == nil:
		return figure(ratio)
	case w.streaming:
		cpu := ours.cpu() / theirs.cpu()
		return figure(ratio) + "; CPU time " + figure(cpu) + verdict("at most", maxStreamingCPU, cpu <= maxStreamingCPU)
	}
	return figure(ratio) + verdict("target", c.target(w), ratio >= c.target(w))
}

func peakCell(w workload, r result) string {
	peak := r.PeakBytes >> 20
	switch {
	case peak == 0:
		return ""
	case w.maxPeakMiB > 0 && r.Engine == "embedded":
		return fmt.Sprint(peak) + verdict("under", float64(w.maxPeakMiB), peak < w.maxPeakMiB)
	}
	return fmt.Sprint(peak)
}

func (s section) growthCell(w workload, r result) string {
	tenth, found := s.find(w, s.sizeMB/10, r.Engine)
	if e, _ := named(engines, r.Engine); !found || e.rival || tenth.SizeMB*10 != r.SizeMB || tenth.PeakBytes == 0 || r.SizeMB == 0 {
		return ""
	}
	growth := r.wall() / tenth.wall()
	return "time " + figure(growth) + verdict("at most", maxGrowth, growth <= maxGrowth) +
		"; memory " + figure(float64(r.PeakBytes)/float64(tenth.PeakBytes))
}

func verdict(kind string, target float64, met bool) string {
	switch {
	case target == 0:
		return ""
	case met:
		return fmt.Sprintf(" (%s %g: met)", kind, target)
	}
	return fmt.Sprintf(" (%s %g: **missed**)", kind, target)
}

// figure gives three significant digits, but no more than three decimals.
func figure(x float64) string {
	decimals := 2 - math.Floor(math.Log10(max(x, 0.1)))
	return fmt.Sprintf("%.*f", int(max(decimals, 0)), x)
}

// table leaves out the rows and columns that are empty, and is empty if all are.
func table(title string, rows []workload, columns []column) string {
	columns = slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(rows, func(w workload) bool { return c.cell(w) != "" })
	})
	if len(columns) == 0 {
		return ""
	}
	text := "\n| " + title + " |"
	for _, c := range columns {
		text += " " + c.title + " |"
	}
	text += "\n|---|" + strings.Repeat("--:|", len(columns)) + "\n"
	for _, w := range rows {
		var cells []string
		for _, c := range columns {
			cells = append(cells, c.cell(w))
		}
		if strings.Join(cells, "") != "" {
			text += "| " + w.name + " | " + strings.Join(cells, " | ") + " |\n"
		}
	}
	return text
}
