// Package mrtest runs a job on inline data inside "go test".
//
//	result := mrtest.Run(t, wordCount, mrtest.Input("a b a\n"))
//	if got := result.Output(); got != "a\t2\nb\t1\n" {
//		t.Errorf("got %q", got)
//	}
//
// The job goes through the same scheduler and engine as under "mrnode run", one
// task at a time, in the test's own process. If it has a fold or a combiner, it
// then runs again, and fails unless that gives the same answer however the
// values of a key are ordered and grouped. So give some key three or more values.
package mrtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/embedded"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
	"github.com/mrmesh/mrnode/mr"
)

// Option gives a job a file or a flag.
type Option struct {
	flags                []string
	input, path, content string
}

// Input adds a file to the job's plain input.
func Input(content string) Option { return File("", "", content) }

// NamedInput adds a file to a named input, or to a side input.
func NamedInput(input, content string) Option { return File(input, "", content) }

// File is like [NamedInput] for a job that cares about the file's path, which
// must be relative. An empty input is the plain one.
func File(input, path, content string) Option {
	return Option{input: input, path: path, content: content}
}

// Param is like -p name=value.
func Param(name string, value any) Option { return Flags("-p", fmt.Sprint(name, "=", value)) }

// Flags passes flags of "mrnode run", such as "--skip-bad=1" or "--reducers=3".
func Flags(flags ...string) Option { return Option{flags: append([]string{}, flags...)} }

// Result is what a job has made.
type Result struct {
	// Parts has the parts of each output in order, by its name. That of a plain Save is "".
	Parts    map[string][]string
	Counters map[string]int64
	// Skipped describes the records that --skip-bad passed over.
	Skipped []string
}

// Output returns the parts of a plain Save, end to end.
func (r Result) Output() string { return r.Named("") }

// Named returns the parts of a named output, end to end.
func (r Result) Named(output string) string { return strings.Join(r.Parts[output], "") }

// Run runs the job that define describes, and ends the test if it fails.
func Run(tb testing.TB, define func(*mr.Job), options ...Option) Result {
	tb.Helper()
	result, err := Try(tb, define, options...)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// Try is like [Run], but returns the job's failure.
func Try(tb testing.TB, define func(*mr.Job), options ...Option) (Result, error) {
	tb.Helper()
	p, err := newProgram(tb.TempDir(), define, options)
	if err != nil {
		tb.Fatal(err)
	}
	return p.runAndCheck(tb.Context())
}

// Print is [Run] for an Example function, which has no [testing.TB]. It prints
// each output, a named one under its name, or else the job's failure.
func Print(define func(*mr.Job), options ...Option) {
	result, err := runInTempDir(define, options)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(result.Parts)) {
		if name != "" {
			fmt.Printf("%s/\n", name)
		}
		fmt.Print(result.Named(name))
	}
}

func runInTempDir(define func(*mr.Job), options []Option) (Result, error) {
	dir, err := os.MkdirTemp("", "mrtest")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the result does not depend on it
	p, err := newProgram(dir, define, options)
	if err != nil {
		return Result{}, err
	}
	return p.runAndCheck(context.Background())
}

func writeInputs(dir string, options []Option) (args []string, err error) {
	args = []string{"--slots=1", "--memory=256MiB"}
	for i, o := range options {
		if args = append(args, o.flags...); o.flags != nil {
			continue
		}
		if o.path == "" {
			o.path = fmt.Sprint("input-", i)
		}
		if !filepath.IsLocal(o.path) {
			return nil, fmt.Errorf("the path %q is not relative", o.path)
		}
		path := filepath.Join(dir, o.path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(o.content), 0o600)); err != nil {
			return nil, err
		}
		args = append(args, "-i", strings.TrimPrefix(o.input+"="+path, "="))
	}
	return args, nil
}

// program is a job as a test sees it: the paths of its files are as the test gave them.
type program struct {
	engine.Program
	define            func(*mr.Job)
	args              []string
	inputDir, workDir string
	memoryLimit       int64

	folds, checksFolds bool
}

func newProgram(dir string, define func(*mr.Job), options []Option) (p *program, err error) {
	p = &program{define: define, workDir: dir, inputDir: filepath.Join(dir, "in") + "/"}
	p.args, err = writeInputs(p.inputDir, options)
	return p, err
}

// oneAtATime is needed because a worker takes the process's memory limit for its own.
var oneAtATime sync.Mutex

func (p *program) runAndCheck(ctx context.Context) (Result, error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	p.memoryLimit = debug.SetMemoryLimit(-1)
	result, err := p.run(ctx, "out")
	if err == nil && p.folds {
		p.checksFolds = true
		_, err = p.run(ctx, "checked")
	}
	return result, err
}

func (p *program) Describe(config plan.Config) (plan.Plan, error) {
	described, err := p.Program.Describe(config)
	p.folds = slices.ContainsFunc(described.Stages, func(s plan.Stage) bool { return s.Folds })
	return described, err
}

func (p *program) Run(given *plan.Task, env engine.Env) (plan.Result, error) {
	debug.SetMemoryLimit(p.memoryLimit)
	task := *given
	task.Splits = slices.Clone(task.Splits)
	for i := range task.Splits {
		task.Splits[i].Path = strings.TrimPrefix(task.Splits[i].Path, p.inputDir)
	}
	for _, files := range env.Side {
		for i := range files {
			files[i].Name = strings.TrimPrefix(files[i].Name, p.inputDir)
		}
	}
	env.CheckFolds = p.checksFolds
	defer debug.SetMemoryLimit(p.memoryLimit)
	return p.Program.Run(&task, env)
}

func (p *program) run(ctx context.Context, output string) (Result, error) {
	var options jobcli.Options
	flags := pflag.NewFlagSet("mrtest", pflag.ContinueOnError)
	options.Register(flags)
	if err := flags.Parse(p.args); err != nil {
		return Result{}, err
	}
	options.Output, p.Program = filepath.Join(p.workDir, output), mr.Compile("test", p.define)
	var report bytes.Buffer
	launch := func() (worker.Worker, error) { return worker.InProcess{Program: p}, nil }
	if err := embedded.Run(ctx, &options, launch, &jobcli.Console{Stdout: &report, Stderr: io.Discard, JSON: true}); err != nil {
		return Result{}, err
	}
	var info tracker.JobInfo
	if err := json.Unmarshal(report.Bytes(), &info); err != nil {
		return Result{}, err
	}
	parts, err := readParts(options.Output)
	return Result{Parts: parts, Counters: info.Counters, Skipped: info.Skipped}, err
}

func readParts(dir string) (map[string][]string, error) {
	parts := map[string][]string{}
	return parts, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(entry.Name(), "part-") {
			return err
		}
		content, err := os.ReadFile(path)
		output := strings.TrimPrefix(filepath.Dir(path)[len(dir):], "/")
		parts[output] = append(parts[output], string(content))
		return err
	})
}
