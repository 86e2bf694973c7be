// Package jobcli owns what running a job looks like in a terminal, wherever it
// runs and whichever program runs it: the flags, the messages and the exit codes.
package jobcli

import (
	"maps"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// MaxSlots bounds --slots, far above any machine's cores.
const MaxSlots = 4096

// Options say how to run a job: the flags of "mrnode run" that need no mesh. A
// front end either registers them, or fills in the fields itself.
type Options struct {
	jobspec.Request
	DryRun, JSON bool
	// KeepProfile, if not nil, takes each attempt's CPU profile, on any goroutine.
	KeepProfile func([]byte)

	params    []string
	delimiter string
	flags     *pflag.FlagSet
}

// Register adds the flags.
func (o *Options) Register(flags *pflag.FlagSet) {
	o.flags = flags
	flags.SortFlags = false
	flags.StringArrayVarP(&o.Inputs, "input", "i", nil, "read the file, folder or glob `PATH`; repeat for more, and write NAME=PATH for a job's named input")
	flags.StringVarP(&o.Output, "output", "o", "", "the `DIR` to create for the result (default: print it)")
	flags.StringArrayVarP(&o.params, "param", "p", nil, "a parameter of the job, as `KEY=VALUE`")
	flags.StringArrayVar(&o.Excludes, "exclude", nil, "pass over input files that match this `GLOB`")
	flags.StringVar(&o.delimiter, "delimiter", "", "the `TEXT` that ends a record, with escapes such as \\n and \\x00 (default: any line end)")
	flags.StringVar(&o.Name, "name", "", "the `NAME` to list the job under")
	flags.IntVar(&o.Reducers, "reducers", 0, "the number of parts (default: chosen from the data)")
	flags.Var((*term.Size)(&o.SplitSize), "split-size", "how much input a map reads (default: chosen from the data)")
	flags.IntVar(&o.SkipBad, "skip-bad", 0, "pass over up to this many records that fail, and list them")
	flags.IntVar(&o.Slots, "slots", 0, "tasks to run at once on a machine (default: one for each core)")
	flags.Var((*term.Size)(&o.Memory), "memory", "memory for all of the job's processes on a machine (default: half of it)")
	flags.DurationVar(&o.Timeout, "timeout", 0, "cancel the job if it has not ended after this long")
	flags.DurationVar(&o.TaskTimeout, "task-timeout", tracker.DefaultTaskTimeout, "fail a task that makes no progress for this long")
	flags.BoolVar(&o.Overwrite, "overwrite", false, "replace an earlier job's output, on success only")
	flags.BoolVar(&o.DryRun, "dry-run", false, "print the plan and stop")
	flags.BoolVar(&o.JSON, "json", false, "print the job's report as JSON when it ends (needs -o)")
}

// Checked returns the whole request, or what is wrong with the flags.
func (o *Options) Checked() (r jobspec.Request, err error) {
	r = o.Request
	r.Printed, r.Profile, r.Params = o.Output == "", o.KeepProfile != nil, map[string]string{}
	maps.Copy(r.Params, o.Params)
	for _, param := range o.params {
		key, value, found := strings.Cut(param, "=")
		if !found || key == "" {
			return r, Usagef("-p %q: want KEY=VALUE", param)
		}
		r.Params[key] = value
	}
	if o.changed("delimiter") {
		if r.Delimiter, err = unescape(o.delimiter); err != nil {
			return r, Usagef("--delimiter %q: a backslash must start an escape such as \\n, \\t, \\x00 or \\\\", o.delimiter)
		}
	}
	return r, o.check()
}

func (o *Options) changed(flag string) bool { return o.flags != nil && o.flags.Changed(flag) }

func (o *Options) check() error {
	switch {
	case len(o.Inputs) == 0:
		return Usagef("no input: name a file, folder or glob with -i")
	case o.changed("output") && o.Output == "":
		return Usagef("-o is empty")
	case o.changed("delimiter") && o.delimiter == "":
		return Usagef("--delimiter is empty")
	case o.changed("reducers") && (o.Reducers < 1 || o.Reducers > plan.MaxReducers):
		return Usagef("--reducers must be between 1 and %d", plan.MaxReducers)
	case o.changed("slots") && (o.Slots < 1 || o.Slots > MaxSlots):
		return Usagef("--slots must be between 1 and %d", MaxSlots)
	case o.Memory != 0 && o.Memory < plan.MinTaskMemory:
		return Usagef("--memory must be at least %v", term.Size(plan.MinTaskMemory))
	case o.SkipBad < 0:
		return Usagef("--skip-bad cannot be negative")
	case o.Timeout < 0 || o.TaskTimeout <= 0:
		return Usagef("a timeout must be above zero")
	case o.JSON && o.Output == "" && !o.DryRun:
		return Usagef("--json needs -o, because the result would be printed too")
	}
	return nil
}

// unescape reads the backslash escapes of a Go string, and takes other bytes as they are.
func unescape(text string) (string, error) {
	var out []byte
	for text != "" {
		if text[0] != '\\' || len(text) == 1 {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		if strings.HasPrefix(text, `\0`) && (len(text) < 4 || strings.Trim(text[2:4], "01234567") != "") {
			out, text = append(out, 0), text[2:] // as the shell and C have it
			continue
		}
		r, multibyte, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			return "", err
		}
		if text = rest; multibyte {
			out = append(out, string(r)...)
		} else {
			out = append(out, byte(r))
		}
	}
	return string(out), nil
}
