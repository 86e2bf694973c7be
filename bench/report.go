package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

const (
	noFigure   = "-"
	maxColumns = 9
)

// tables prints one column for each workload.
type tables struct {
	options
	out     io.Writer
	results []result
}

func report(out io.Writer, opts options, results []result) {
	fmt.Fprintf(out, "Inputs of %d MB from seed %d, in the page cache; tiny is ten lines. Medians of %d runs on %d cores, %s/%s.\n",
		opts.sizeMB, opts.seed, opts.runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintln(out, "mrnode syncs its output and checks checksums; the rivals do neither. Spark's figures are for the")
	fmt.Fprintln(out, "faster of RDD and SQL, without its start, and its memory follows the heap that it is given.")

	t := tables{options: opts, out: out, results: results}
	for t.workloads = range slices.Chunk(opts.workloads, maxColumns) {
		t.printAll()
	}
	fmt.Fprintln(out)
}

func (t tables) printAll() {
	t.perEngine("Wall seconds", func(r result) string { return fmt.Sprintf("%.3f", r.wall()) })
	t.speedUps()
	t.perEngine("CPU seconds", func(r result) string { return fmt.Sprintf("%.2f", r.cpu()) })
	t.perEngine("Peak MiB, all processes", func(r result) string {
		if r.peakMemory == 0 {
			return noFigure
		}
		return fmt.Sprint(r.peakMemory >> 20)
	})
	t.perEngine("Output lines:checksum", func(r result) string { return r.checksum })
}

func (t tables) perEngine(title string, cell func(result) string) {
	t.heading(title)
	for _, e := range t.engines {
		if !t.hasWork(e) {
			continue
		}
		t.row(e.title, func(w workload) string {
			if r, ok := t.find(w, e); ok {
				return cell(r)
			}
			return noFigure
		})
	}
}

func (t tables) speedUps() {
	var pairs [][2]engine
	for _, ours := range t.engines {
		for _, rival := range t.engines {
			if slices.Contains(ours.versus, rival.name) && t.hasWork(rival) {
				pairs = append(pairs, [2]engine{ours, rival})
			}
		}
	}
	if len(pairs) > 0 {
		t.heading("Times as fast")
	}
	for _, pair := range pairs {
		t.row(pair[0].title+", against "+pair[1].title, func(w workload) string {
			ours, haveOurs := t.find(w, pair[0])
			rival, haveRival := t.find(w, pair[1])
			if !haveOurs || !haveRival {
				return noFigure
			}
			return fmt.Sprintf("%.2f", rival.wall()/ours.wall())
		})
	}
}

func (t tables) hasWork(e engine) bool {
	return slices.ContainsFunc(t.workloads, func(w workload) bool { return w.runsOn(e) })
}

func (t tables) find(w workload, e engine) (result, bool) {
	for _, r := range t.results {
		if r.workload == w.name && r.engine == e.name {
			return r, true
		}
	}
	return result{}, false
}

func (t tables) heading(title string) {
	fmt.Fprintln(t.out)
	t.row(title, workload.String)
	fmt.Fprintln(t.out, "|---|"+strings.Repeat("--:|", len(t.workloads)))
}

func (t tables) row(title string, cell func(workload) string) {
	fmt.Fprintf(t.out, "| %s |", title)
	for _, w := range t.workloads {
		fmt.Fprintf(t.out, " %s |", cell(w))
	}
	fmt.Fprintln(t.out)
}
