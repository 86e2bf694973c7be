// Bench times mrnode beside DuckDB and Spark on the same inputs, checks that all
// give the same output, and prints Markdown tables.
//
//	go run ./bench -size 100 -workloads wordcount,sort -engines embedded,duckdb
//	go run ./bench -size 10,1000 -workloads formats -engines embedded,duckdb
//	go run ./bench -workloads streaming -engines embedded,pipeline
//
// It installs the rivals and makes the inputs on first use. The rivals need
// Linux and micromamba; Spark also needs JDK 17 and 16 GiB of free memory.
package main

import (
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
)

type options struct {
	sizes        []int
	sizeMB, runs int // sizeMB is the one of sizes that is being run
	seed         uint64
	dataDir      string
	workloads    []workload
	engines      []engine
}

func main() {
	log.SetFlags(0)
	opts, err := parseFlags()
	if err != nil {
		log.Print("bench: ", err)
		os.Exit(2)
	}
	for _, opts.sizeMB = range opts.sizes {
		if err := run(opts); err != nil {
			log.Fatal("bench: ", err)
		}
	}
}

func parseFlags() (opts options, err error) {
	cache, _ := os.UserCacheDir() // without one, the default is a folder here
	sizeList := flag.String("size", "1000", "comma-separated sizes of each input, in `MB`")
	flag.Uint64Var(&opts.seed, "seed", 1, "seed of the inputs")
	flag.IntVar(&opts.runs, "runs", 3, "timed runs, after a warm-up; the ten-line job gets ten times as many of both")
	flag.StringVar(&opts.dataDir, "data", filepath.Join(cache, "mrnode-bench"), "`folder` for inputs, which are kept, and scratch files")
	workloadList := flag.String("workloads", "core", "comma-separated `list` out of the groups core, formats, examples, model, streaming and all, and "+names(workloads))
	engineList := flag.String("engines", "embedded,mesh,duckdb,spark,spark-3,pipeline", "comma-separated `list` out of "+names(engines))
	flag.Parse()
	if flag.NArg() > 0 || opts.runs < 1 {
		return opts, errors.New("it takes only flags, and -runs must be at least 1")
	}
	for text := range strings.SplitSeq(*sizeList, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return opts, fmt.Errorf("-size takes whole numbers from 1 up, not %q", text)
		}
		opts.sizes = append(opts.sizes, size)
	}
	if opts.workloads, err = choose(workloads, groups, *workloadList); err != nil {
		return opts, err
	}
	if opts.engines, err = choose(engines, nil, *engineList); err != nil {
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

func choose[T fmt.Stringer](all []T, groups map[string][]T, list string) ([]T, error) {
	var chosen []T
	for name := range strings.SplitSeq(list, ",") {
		if group, found := groups[name]; found {
			chosen = append(chosen, group...)
			continue
		}
		i := slices.IndexFunc(all, func(one T) bool { return one.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, names(all))
		}
		chosen = append(chosen, all[i])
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
	if err := b.prepare(ctx); err != nil {
		return err
	}
	results, err := b.measureAll(ctx)
	if len(results) > 0 { // even after a failure, since they took long to get
		report(os.Stdout, opts, results)
	}
	return errors.Join(err, compareChecksums(results))
}
