// Bench times mrnode beside DuckDB, Spark, Hadoop and Unix tools on the same
// inputs, checks that all give the same output, and prints Markdown tables.
//
//	go run ./bench -quick
//	go run ./bench -workloads shapes,grep -engines embedded,duckdb,unix
//	go run ./bench -report -chart docs/performance.svg
//
// Each measurement is added at once to a file of JSON lines. Where several are of
// the same workload, engine and size, the last counts, so files merge with cat.
//
// It installs the rivals and makes the inputs on first use. The rivals need
// Linux and micromamba; Spark and Hadoop also need JDK 17 and 16 GiB of free memory.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type options struct {
	sizes                   []int
	runs                    int
	seed                    uint64
	limit                   time.Duration
	dataDir, resultsFile    string
	chartFile, contention   string
	onlyPrepare, onlyReport bool
	workloads               []workload
	engines                 []engine
}

func main() {
	log.SetFlags(log.Ltime)
	opts, err := parseFlags()
	if err != nil {
		log.Print("bench: ", err)
		os.Exit(2)
	}
	action := run
	if opts.onlyReport {
		action = reportSaved
	}
	if err := action(opts); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (opts options, err error) {
	cache, _ := os.UserCacheDir() // without one, the default is a folder here
	sizeList := flag.String("size", "", "comma-separated sizes of each input, in `MB` (default 1000)")
	workloadList := flag.String("workloads", "core", "comma-separated `list` out of the groups "+names(groups)+", or out of "+names(allWorkloads()))
	engineList := flag.String("engines", "", "comma-separated `list` out of "+names(engines)+" (default "+fullEngines+")")
	quick := flag.Bool("quick", false, "default to -size 200 -engines "+quickEngines)
	flag.Uint64Var(&opts.seed, "seed", 1, "seed of the inputs")
	flag.IntVar(&opts.runs, "runs", 3, "timed runs; the ten-line job gets ten times as many")
	flag.DurationVar(&opts.limit, "limit", 3*time.Minute, "give up a measurement if one run takes this long, or this long for each GB")
	flag.StringVar(&opts.dataDir, "data", filepath.Join(cache, "mrnode-bench"), "`folder` for inputs and programs, which are kept, and scratch files")
	flag.StringVar(&opts.resultsFile, "results", "", "`file` of measurements (default: results.jsonl in the -data folder)")
	flag.BoolVar(&opts.onlyPrepare, "prepare", false, "only install, build and make the inputs")
	flag.BoolVar(&opts.onlyReport, "report", false, "only print the tables of everything in the -results file")
	flag.StringVar(&opts.chartFile, "chart", "", "with -report, draw the core workloads at the first -size in this SVG `file`")
	flag.StringVar(&opts.contention, "contention", "", "run with 32 slots, and save mutex and block profiles in this `folder` instead of results")
	flag.Parse()
	if flag.NArg() > 0 || opts.runs < 1 || opts.chartFile != "" && !opts.onlyReport {
		return opts, errors.New("it takes only flags, -runs must be at least 1, and -chart needs -report")
	}
	if *quick {
		*sizeList, *engineList = cmp.Or(*sizeList, "200"), cmp.Or(*engineList, quickEngines)
	}
	opts.resultsFile = cmp.Or(opts.resultsFile, filepath.Join(opts.dataDir, "results.jsonl"))
	for text := range strings.SplitSeq(cmp.Or(*sizeList, "1000"), ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return opts, fmt.Errorf("-size takes whole numbers from 1 up, not %q", text)
		}
		opts.sizes = append(opts.sizes, size)
	}
	if opts.workloads, err = choose(allWorkloads(), expandGroups(*workloadList)); err != nil {
		return opts, err
	}
	if opts.engines, err = choose(engines, strings.Split(cmp.Or(*engineList, fullEngines), ",")); err != nil {
		return opts, err
	}
	opts.dataDir, err = filepath.Abs(opts.dataDir)
	return opts, err
}

func names[T fmt.Stringer](all []T) string {
	var list []string
	for _, one := range all {
		list = append(list, one.String())
	}
	return strings.Join(list, ",")
}

func expandGroups(list string) []string {
	chosen := strings.Split(list, ",")
	for i, name := range chosen {
		if g, found := named(groups, name); found {
			chosen[i] = names(g.workloads)
		}
	}
	return strings.Split(strings.Join(chosen, ","), ",")
}

func named[T fmt.Stringer](all []T, name string) (one T, found bool) {
	if i := slices.IndexFunc(all, func(one T) bool { return one.String() == name }); i >= 0 {
		return all[i], true
	}
	return one, false
}

func choose[T fmt.Stringer](all []T, list []string) (chosen []T, err error) {
	for _, name := range list {
		one, found := named(all, name)
		if !found {
			return nil, fmt.Errorf("%q is not one of %s", name, names(all))
		}
		if _, already := named(chosen, name); !already {
			chosen = append(chosen, one)
		}
	}
	return chosen, nil
}

func run(opts options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if err := b.prepare(ctx); err != nil || b.onlyPrepare {
		return err
	}
	measured, err := b.measureAll(ctx)
	if b.contention != "" {
		return errors.Join(err, b.saveContention())
	}
	report(os.Stdout, measured)
	return errors.Join(err, measured.compareChecksums())
}

func reportSaved(opts options) error {
	saved, err := loadResults(opts.resultsFile)
	if err != nil {
		return err
	}
	report(os.Stdout, saved)
	if opts.chartFile != "" {
		err = saveChart(opts.chartFile, saved, opts.sizes[0])
	}
	return errors.Join(err, saved.compareChecksums())
}
