package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobrun"
	"github.com/mrmesh/mrnode/internal/streaming"
	"github.com/mrmesh/mrnode/internal/streaming/keyfield"
)

var (
	inputFormats = map[string]streaming.Format{
		"lines": streaming.Lines, "keyvalues": streaming.KeyValues, "fixed": streaming.Fixed,
		"csv": streaming.CSV, "jsonl": streaming.JSONLines, "whole": streaming.Whole,
	}
	// formatsOf lists the flags that only some input formats have.
	formatsOf = map[string][]string{
		"lines-per-map": {"lines"}, "record-length": {"fixed"}, "columns": {"csv"},
		"input-separator": {"keyvalues", "csv"}, "delimiter": {"lines", "keyvalues"}, "skip-bad": {"csv", "jsonl", "fixed"},
	}
	// keyFlags choose or order keys, and so ask for a shuffle.
	keyFlags     = []string{"key-fields", "partition-fields", "numeric", "reverse", "sort-by"}
	outputCodecs = map[string]streaming.Codec{"gzip": streaming.Gzip, "zstd": streaming.Zstd, "bzip2": streaming.Bzip2}
)

// streamFlags describe a streaming job.
type streamFlags struct {
	flags    *pflag.FlagSet
	reducers reducerCount

	mapper, combiner, reducer  string
	files, archives, env       []string
	separator, sortBy          string
	keyFields, partitionFields int
	numeric, reverse           bool
	input                      streaming.Input
	format, codec              string
	goodExits                  []int
	mayLeave                   bool
}

// reducerCount is the value of --reducers, which may also be "auto".
type reducerCount struct {
	pflag.Value
	auto bool
}

func (r *reducerCount) Set(text string) error {
	if r.auto = text == "auto"; r.auto {
		return nil
	}
	return r.Value.Set(text)
}

// register comes after that of the runFlags.
func (s *streamFlags) register(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.flags, flags.SortFlags = flags, false
	flags.StringVar(&s.mapper, "mapper", "", "the `CMD` that reads each split (default: pass the lines on)")
	flags.StringVar(&s.reducer, "reducer", "", "the `CMD` that reads each partition, sorted by key")
	flags.StringVar(&s.combiner, "combiner", "", "a `CMD` that shrinks a map's lines before the shuffle; it may run any number of times")
	flags.StringArrayVar(&s.files, "file", nil, "ship a file or folder to the commands' folder, as `PATH[#NAME]`; repeat for more")
	flags.StringArrayVar(&s.archives, "archive", nil, "ship a zip or tar file, unpacked into a folder, as `PATH[#NAME]`")
	flags.StringArrayVar(&s.env, "cmdenv", nil, "give the commands a variable, as `NAME[=VALUE]`; a mesh keeps it in its log")
	flags.StringVar(&s.separator, "separator", "\t", "the `TEXT` between a line's fields")
	flags.IntVar(&s.keyFields, "key-fields", 1, "how many of a line's fields are its key")
	flags.IntVar(&s.partitionFields, "partition-fields", 0, "how many of a key's fields choose its reducer (default: all)")
	flags.BoolVar(&s.numeric, "numeric", false, "order the keys as numbers")
	flags.BoolVar(&s.reverse, "reverse", false, "order the keys from greatest to least")
	flags.StringVar(&s.sortBy, "sort-by", "", "order the keys by their fields, with `OPTIONS` such as '-k1,1 -k2,2nr'")
	flags.StringVar(&s.format, "input-format", "lines", "the `FORMAT` of the input: "+namesOf(inputFormats))
	flags.Int64Var(&s.input.LinesPerMap, "lines-per-map", 0, "give each mapper this many lines")
	flags.IntVar(&s.input.Length, "record-length", 0, "the bytes in each record of the format fixed")
	flags.StringVar(&s.input.Separator, "input-separator", "", "the `TEXT` between cells of csv (default: found from the header) or in keyvalues")
	flags.StringSliceVar(&s.input.Columns, "columns", nil, "the `NAMES` of the columns of csv without a header")
	flags.StringVar(&s.codec, "compress", "", "compress the parts with a `CODEC`: "+namesOf(outputCodecs))
	flags.IntSliceVar(&s.goodExits, "allow-exit", nil, "exit `CODES` that count as success, such as grep's 1")
	flags.BoolVar(&s.mayLeave, "allow-unread", false, "let a command stop before the end of its input, as head does")
	cmd.Flags().AddFlagSet(flags)

	reducers := cmd.Flag("reducers")
	s.reducers.Value = reducers.Value
	reducers.Value, reducers.Usage = &s.reducers, "the number of parts, as `N` or auto (default for commands: 1)"
}

func namesOf[V any](choices map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(choices)), ", ")
}

// given says that the flags describe some work: a command, or keys to sort by.
func (s *streamFlags) given() bool {
	return s.mapper != "" || s.reducer != "" || slices.ContainsFunc(keyFlags, s.flags.Changed)
}

// refuse returns an error if any of the flags is set, for a job that is not streaming.
func (s *streamFlags) refuse() (err error) {
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = cmp.Or(err, jobcli.Usagef("--%s belongs to a streaming job, which has --mapper in place of JOB", flag.Name))
		}
	})
	return err
}

// describe makes job the streaming one of the flags.
func (s *streamFlags) describe(cmd *cobra.Command, job *jobrun.Job) error {
	if err := cmp.Or(s.check(cmd.Flags()), s.checkInput(cmd.Flags())); err != nil {
		return err
	}
	spec, err := s.spec(cmd.Flags())
	if err != nil {
		return err
	}
	if s.reducers.auto {
		spec.Reducers, cmd.Flag("reducers").Changed = streaming.AutoReducers, false
	}
	job.Streaming = &spec
	return nil
}

func (s *streamFlags) check(flags *pflag.FlagSet) error {
	for _, name := range []string{"mapper", "combiner", "reducer", "separator", "sort-by"} {
		if text := flags.Lookup(name).Value.String(); flags.Changed(name) && (text == "" || name != "separator" && strings.TrimSpace(text) == "") {
			return jobcli.Usagef("--%s is empty", name)
		}
	}
	switch {
	case !s.given():
		return jobcli.Usagef("name a command with --mapper or --reducer")
	case flags.Changed("param"):
		return jobcli.Usagef("a streaming job takes no -p; give its commands variables with --cmdenv")
	case s.combiner != "" && s.reducer == "":
		return jobcli.Usagef("--combiner needs --reducer, since it sees only some of a key's lines")
	case s.keyFields < 1:
		return jobcli.Usagef("--key-fields must be at least 1")
	case flags.Changed("partition-fields") && (s.partitionFields < 1 || s.partitionFields > s.keyFields):
		return jobcli.Usagef("--partition-fields must be between 1 and --key-fields, which is %d", s.keyFields)
	case s.codec != "" && outputCodecs[s.codec] == "":
		return jobcli.Usagef("--compress takes one of %s", namesOf(outputCodecs))
	}
	return nil
}

func (s *streamFlags) checkInput(flags *pflag.FlagSet) error {
	format, known := inputFormats[s.format]
	if !known {
		return jobcli.Usagef("--input-format takes one of %s", namesOf(inputFormats))
	}
	for _, name := range slices.Sorted(maps.Keys(formatsOf)) {
		if flags.Changed(name) && !slices.Contains(formatsOf[name], s.format) {
			return jobcli.Usagef("--%s goes only with --input-format %s", name, strings.Join(formatsOf[name], " or "))
		}
	}
	switch {
	case flags.Changed("lines-per-map") && s.input.LinesPerMap < 1:
		return jobcli.Usagef("--lines-per-map must be at least 1")
	case format == streaming.Fixed && !flags.Changed("record-length"):
		return jobcli.Usagef("--input-format fixed needs --record-length")
	}
	return nil
}

func (s *streamFlags) spec(flags *pflag.FlagSet) (spec streaming.Spec, err error) {
	separator := tabs(s.separator)
	step := func(command string) streaming.Step {
		step := streaming.Step{
			Command: streaming.Command{Shell: command}, InSeparator: separator, OutSeparator: separator, KeyFields: s.keyFields, GoodExits: s.goodExits,
		}
		if s.mayLeave {
			step.MayLeave, step.GoodExits = streaming.AnyAmount, slices.Concat(s.goodExits, []int{streaming.ExitBrokenPipe})
		}
		return step
	}
	shuffling := append([]string{"reducer", "reducers"}, keyFlags...)
	spec = streaming.Spec{
		Mapper: step(s.mapper), Reducer: step(s.reducer), Combiner: streaming.Command{Shell: s.combiner},
		MapOnly: !slices.ContainsFunc(shuffling, flags.Changed), Input: s.input, Output: streaming.Output{Codec: outputCodecs[s.codec]},
		Files: slices.Concat(shipped(s.files, false), shipped(s.archives, true)),
	}
	spec.Input.Format, spec.Input.Separator = inputFormats[s.format], tabs(s.input.Separator)
	spec.Input.Keyed = spec.Input.Format == streaming.KeyValues
	if spec.Keys, err = s.keys(separator); err != nil {
		return spec, err
	}
	spec.Env, err = variables(s.env)
	return spec, err
}

// tabs lets a tab be written as \t.
func tabs(text string) string { return strings.ReplaceAll(text, `\t`, "\t") }

func (s *streamFlags) keys(separator string) (streaming.Keys, error) {
	keys := streaming.Keys{Separator: separator}
	if s.partitionFields > 0 {
		keys.Partitioner, keys.PartitionBy = streaming.FieldHash, fmt.Sprint("-k1,", s.partitionFields)
	}
	specs, err := keyfield.Parse(s.sortBy)
	if err != nil {
		return keys, jobcli.Usagef("--sort-by: %v", err)
	}
	for _, spec := range specs {
		if spec.Field > s.keyFields {
			return keys, jobcli.Usagef("--sort-by names field %d, which is not in the key; raise --key-fields", spec.Field)
		}
	}
	options := strings.Fields(s.sortBy)
	// Each field is a number of its own, not only the first.
	for field := 1; s.sortBy == "" && s.numeric && field <= s.keyFields; field++ {
		options = append(options, fmt.Sprintf("-k%d,%[1]d", field))
	}
	if s.numeric {
		options = append(options, "-n")
	}
	if s.reverse {
		options = append(options, "-r")
	}
	keys.SortBy = strings.Join(options, " ")
	return keys, nil
}

// shipped gives each file its base name and, if it is relative, its path as well.
func shipped(arguments []string, archive bool) (files []streaming.File) {
	for _, argument := range arguments {
		file := streaming.File{Path: argument, Name: filepath.Base(strings.TrimPrefix(argument, meshPrefix)), Archive: archive}
		_, err := os.Stat(argument)
		if at := strings.LastIndexByte(argument, '#'); at >= 0 && err != nil {
			file.Path, file.Name = argument[:at], argument[at+1:]
		} else if clean := filepath.Clean(argument); err == nil && filepath.IsLocal(clean) && clean != file.Name {
			file.Alias = clean
		}
		files = append(files, file)
	}
	return files
}

// variables takes the value of a bare name from this process.
func variables(arguments []string) (env []string, _ error) {
	for _, argument := range arguments {
		name, value, found := strings.Cut(argument, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		if name == "" || !found {
			return nil, jobcli.Usagef("--cmdenv %q: want NAME=VALUE, or the name of a variable that is set", argument)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}
