package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

var sparkInterfaces = []string{"rdd", "sql"}

// sparkCluster is a driver and its executors, which stay warm from one job to the next.
type sparkCluster struct {
	pid      int
	requests io.Writer
	replies  *bufio.Scanner
	kill     context.CancelFunc
	wait     func() error
}

// compressesShuffle says where that pays without a real network. Spark fixes it at its start.
func compressesShuffle(w workload) bool { return w.name == "sort" }

// onSpark tries both of Spark's interfaces. No executors means local mode.
func onSpark(executors int) starter {
	return func(ctx context.Context, b *bench, w workload) (trials []trial, err error) {
		if b.spark == nil {
			if err := b.startSpark(ctx, executors, compressesShuffle(w)); err != nil {
				return nil, err
			}
		}
		for _, api := range sparkInterfaces {
			trials = append(trials, b.sparkTrial(api, w))
		}
		return trials, nil
	}
}

func (b *bench) sparkTrial(api string, w workload) trial {
	return trial{
		variant: api, servers: []int{b.spark.pid}, compiles: true, read: b.readOutput,
		reset: func(ctx context.Context) error { return errors.Join(b.removeOutput(ctx), b.spark.ask(ctx, "clean")) },
		begin: func(ctx context.Context) (running, error) {
			return running{wait: func() (float64, error) { return 0, b.spark.ask(ctx, api, w.name, b.inputs(w)[0], b.output()) }}, nil
		},
	}
}

func (b *bench) startSpark(ctx context.Context, executors int, compress bool) error {
	life, kill := context.WithCancel(ctx)
	cmd := b.command(life, rivalRunner, "spark", fmt.Sprint(executors), fmt.Sprint(compress))
	requests, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	wait, err := begin(cmd)
	if err := errors.Join(inErr, outErr, err); err != nil {
		kill()
		return err
	}
	b.spark = &sparkCluster{pid: cmd.Process.Pid, requests: requests, replies: bufio.NewScanner(replies), kill: kill, wait: wait}
	// Whichever interface came first would otherwise pay for loading the classes, and seem slow.
	for _, api := range sparkInterfaces {
		t := b.sparkTrial(api, workload{name: "tiny", data: tenLines})
		if _, _, err := t.run(ctx, b.limit, false); err != nil {
			return err
		}
	}
	return nil
}

// ask returns once SparkJobs has carried out a request.
func (s *sparkCluster) ask(ctx context.Context, request ...string) error {
	defer context.AfterFunc(ctx, s.kill)()
	if _, err := fmt.Fprintln(s.requests, strings.Join(request, "\t")); err == nil && s.replies.Scan() && s.replies.Text() == "done" {
		return nil
	}
	s.kill()
	return errors.Join(fmt.Errorf("the request %q failed", request), s.wait())
}

func (s *sparkCluster) close() {
	s.kill()
	_ = s.wait() // it was killed
}
