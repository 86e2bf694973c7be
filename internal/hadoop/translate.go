package hadoop

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/job/jobrun"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/streaming"
	"github.com/mrmesh/mrnode/internal/streaming/keyfield"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// never stands for a timeout that is switched off.
const never = 10 * 365 * 24 * time.Hour

// translation turns options and properties into a job. What is wrong with a
// property is left in the Conf.
type translation struct {
	settings
	options options
	warn    func(string)

	job       jobrun.Job
	spec      streaming.Spec
	outputURI string
}

// translate refuses all that it can before it looks at any file.
func (t *translation) translate() error {
	steps := []func() error{
		t.applyOldOptions, t.checkSupport, t.chooseFormats, t.chooseKeys, t.chooseEnvironment, t.chooseLimits,
		t.findFiles, t.chooseCommands, t.findOutput, t.findInputs,
	}
	for _, step := range steps {
		if err := cmp.Or(step(), withCode(t.Err(), exitBadConfig)); err != nil {
			return err
		}
	}
	return nil
}

// applyOldOptions also applies those that win over a property.
func (t *translation) applyOldOptions() error {
	for _, required := range []string{"input", "output"} {
		if !t.options.has(required) {
			return usagef("Required argument: -%s (-help lists the options)", required)
		}
	}
	if t.options.has("additionalconfspec") {
		if err := t.Load(t.options.one("additionalconfspec")); err != nil {
			return refusef("-additionalconfspec: %w", err)
		}
	}
	for _, definition := range t.options["jobconf"] {
		if err := t.Define(definition); err != nil {
			return refusef("-jobconf: %w", err)
		}
	}
	if t.options.has("dfs") {
		t.Set("fs.defaultFS", t.options.one("dfs"))
	}
	t.names.LocalDefault = t.LocalByDefault()
	if t.options.has("numReduceTasks") {
		t.SetBy("-numReduceTasks", "mapreduce.job.reduces", t.options.one("numReduceTasks"))
	}
	if t.options.one("reducer") == "NONE" {
		t.Set("mapreduce.job.reduces", "0")
	}
	if t.options.has("io") {
		for _, side := range []string{"map.input", "map.output", "reduce.input", "reduce.output"} {
			t.SetBy("-io", "stream."+side, t.options.one("io"))
		}
	}
	return nil
}

func (t *translation) chooseLimits() error {
	reducers := int(t.Int("mapreduce.job.reduces", 1, 0, plan.MaxReducers))
	t.spec.Reducers, t.spec.MapOnly = reducers, reducers == 0
	t.job.Name = cmp.Or(t.Text("mapreduce.job.name", ""), "streamjob")
	t.job.Replicas = t.replicas()
	timeout := t.Int("mapreduce.task.timeout", tracker.DefaultTaskTimeout.Milliseconds(), 0, math.MaxInt64)
	t.job.TaskTimeout = cmp.Or(time.Duration(min(timeout, never.Milliseconds()))*time.Millisecond, never)
	return nil
}

const (
	partitionOptions = "mapreduce.partition.keypartitioner.options"
	comparatorKey    = "mapreduce.job.output.key.comparator.class"
	sortOptions      = "mapreduce.partition.keycomparator.options"
)

func (t *translation) chooseKeys() error {
	keys := &t.spec.Keys
	keys.Separator = t.separator("mapreduce.map.output.key.field.separator")
	switch class := cmp.Or(t.options.one("partitioner"), t.Word("mapred.partitioner.class")); hadoopClass(class) {
	case "", "HashPartitioner":
		keys.Partitioner = streaming.TextHash
		t.warnIfIdle(partitionOptions, "-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner")
	case "KeyFieldBasedPartitioner":
		keys.Partitioner = streaming.FieldHash
		if !t.Has("num.key.fields.for.partition") {
			keys.PartitionBy = t.keyOptions(partitionOptions)
		} else if t.Int("num.key.fields.for.partition", 0, 0, maxFields) > 0 {
			keys.PartitionBy = "-k1," + t.Word("num.key.fields.for.partition")
		}
	default:
		return refuseClass("-partitioner", class, "HashPartitioner and KeyFieldBasedPartitioner")
	}
	switch class := t.Word(comparatorKey); hadoopClass(class) {
	case "", "Text$Comparator":
		t.warnIfIdle(sortOptions, "-D "+comparatorKey+"=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator")
	case "KeyFieldBasedComparator":
		keys.SortBy = t.keyOptions(sortOptions)
	default:
		return refuseClass(comparatorKey, class, "KeyFieldBasedComparator")
	}
	return nil
}

func (t *translation) warnIfIdle(key, needed string) {
	if t.Word(key) != "" {
		t.warn(key + " has no effect without " + needed)
	}
}

func (t *translation) keyOptions(key string) string {
	options := t.Text(key, "")
	if _, err := keyfield.Parse(options); err != nil {
		t.Refuse(key, err.Error())
	}
	return options
}

func (t *translation) separator(key string) string {
	separator := t.Text(key, "\t")
	if separator == "" {
		t.Refuse(key, "an empty separator is not supported")
	}
	return separator
}

// chooseEnvironment cuts a variable at a space, as Hadoop does, and says so.
func (t *translation) chooseEnvironment() error {
	spec := &t.spec
	spec.ReporterPrefix = t.Text("stream.stderr.reporter.prefix", "")
	spec.Env = t.childEnvironment()
	for _, given := range append([]string{t.Text("stream.addenvironment", "")}, t.options["cmdenv"]...) {
		for word := range strings.SplitSeq(given, " ") {
			if strings.IndexByte(word, '=') > 0 {
				spec.Env = append(spec.Env, word)
			} else if word != "" {
				t.warn("-cmdenv " + given + ": a value ends at a space, so \"" + word + "\" is left out")
			}
		}
	}
	return nil
}

// childEnvironment reads the properties that list variables with commas between.
func (t *translation) childEnvironment() (env []string) {
	both, key := t.Text("mapred.child.env", ""), "mapred.child.env"
	list := t.Text("mapreduce.map.env", both)
	if t.Has("mapreduce.map.env") {
		key = "mapreduce.map.env"
	}
	const instead = "; use -cmdenv"
	if reduce := t.Text("mapreduce.reduce.env", both); reduce != list {
		if !t.Has(key) {
			key = "mapreduce.reduce.env"
		}
		t.Refuse(key, "mappers and reducers cannot have different variables"+instead)
	}
	for variable := range strings.SplitSeq(list, ",") {
		switch variable = strings.TrimSpace(variable); {
		case variable == "", strings.HasPrefix(variable, "HADOOP_MAPRED_HOME="): // which every cluster sets, for Java's sake
		case strings.IndexByte(variable, '=') <= 0 || strings.Contains(variable, "$"):
			t.Refuse(key, "only NAME=VALUE without $ is supported"+instead)
		default:
			env = append(env, variable)
		}
	}
	return env
}

// properties returns what the commands find in their environment.
func (t *translation) properties() map[string]string {
	t.Set("mapreduce.job.name", t.job.Name)
	t.Set("mapreduce.job.reduces", cmp.Or(t.Word("mapreduce.job.reduces"), "1"))
	t.Set("mapreduce.output.fileoutputformat.outputdir", t.outputURI)
	t.Set("mapreduce.task.output.dir", t.outputURI+"/_temporary")
	all := t.All()
	if limit := t.Int("stream.jobconf.truncate.limit", -1, -1, math.MaxInt32); limit >= 0 {
		for key, value := range all {
			if characters := []rune(value); int64(len(characters)) > limit {
				all[key] = string(characters[:limit])
			}
		}
	}
	return all
}
