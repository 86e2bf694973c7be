package hadoop

import (
	"regexp"
	"slices"
	"strings"
)

// hadoopPackages hold the classes that have a counterpart here.
var hadoopPackages = []string{
	"org.apache.hadoop.io.compress.", "org.apache.hadoop.io.", "org.apache.hadoop.streaming.",
	"org.apache.hadoop.mapred.lib.", "org.apache.hadoop.mapred.",
	"org.apache.hadoop.mapreduce.lib.input.", "org.apache.hadoop.mapreduce.lib.output.", "org.apache.hadoop.mapreduce.lib.partition.",
}

// hadoopClass takes the package off the name of one of Hadoop's own classes.
func hadoopClass(name string) string {
	for _, prefix := range hadoopPackages {
		if simple, ok := strings.CutPrefix(name, prefix); ok {
			return simple
		}
	}
	return name
}

// className tells com.example.Count from count.py and from count.R.
var className = regexp.MustCompile(`^([a-z_]\w*\.)+[A-Z][\w$]*[a-z][\w$]*$`)

func refuseClass(where, class, supported string) error {
	return refusef("%s: cannot run the Java class %s; mrnode has only %s", where, class, supported)
}

// unsupported are the properties that would change a job's result. Each may have
// only the value that changes nothing, if there is one.
var unsupported = []struct {
	why, harmless string
	keys          []string
}{
	{"mrnode cannot run this Java class", "", []string{
		"mapreduce.job.output.group.comparator.class", "mapreduce.job.combiner.group.comparator.class",
		"mapreduce.job.map.class", "mapreduce.job.reduce.class", "mapreduce.job.combine.class", "mapreduce.job.partitioner.class",
		"mapreduce.job.inputformat.class", "mapreduce.job.outputformat.class", "mapreduce.input.pathFilter.class",
		"mapred.map.runner.class", "stream.io.identifier.resolver.class",
		"stream.map.input.writer.class", "stream.map.output.reader.class", "stream.reduce.input.writer.class", "stream.reduce.output.reader.class",
	}},
	{"mrnode commits output itself", "FileOutputCommitter", []string{"mapred.output.committer.class"}},
	{"use -inputformat", "TextInputFormat", []string{"mapred.input.format.class"}},
	{"use -outputformat", "TextOutputFormat", []string{"mapred.output.format.class"}},
	{"use -inputreader", "", []string{"stream.recordreader.class"}},
	{"use -mapper, -combiner and -reducer", "", []string{"stream.map.streamprocessor", "stream.combine.streamprocessor", "stream.reduce.streamprocessor"}},
	{"use -input", "", []string{inputDirKey}},
	{"use -files and -archives", "", []string{"tmpfiles", "tmparchives"}},
	{"keys and values are always Text", "Text", []string{
		"mapreduce.map.output.key.class", "mapreduce.map.output.value.class", "mapreduce.job.output.key.class", "mapreduce.job.output.value.class",
	}},
	{"a job succeeds only if all of its tasks do", "0", []string{"mapreduce.map.failures.maxpercent", "mapreduce.reduce.failures.maxpercent"}},
	{"a command's records are never skipped", "0", []string{"mapreduce.map.skip.maxrecords", "mapreduce.reduce.skip.maxgroups"}},
	{"an output always gets its _SUCCESS", "true", []string{"mapreduce.fileoutputcommitter.marksuccessfuljobs"}},
	{"every distinct value is counted", "", []string{"aggregate.max.num.unique.values", "mapreduce.aggregate.max.num.unique.values"}},
}

// unheeded are the properties that change no successful result, but that somebody may count on.
var unheeded = []struct{ key, harmless, instead string }{
	{"mapreduce.input.linerecordreader.line.maxlength", "", "no line is skipped for its length"},
	{"mapreduce.map.maxattempts", "4", "a task gets 4 attempts"},
	{"mapreduce.reduce.maxattempts", "4", "a task gets 4 attempts"},
	{"mapreduce.map.speculative", "true", "a task may run more than once"},
	{"mapreduce.reduce.speculative", "true", "a task may run more than once"},
	{"mapreduce.job.end-notification.url", "", "nobody is notified"},
}

func (t *translation) checkSupport() error {
	differs := func(key, harmless string) bool {
		value := t.Word(key)
		return value != "" && !strings.EqualFold(hadoopClass(value), harmless)
	}
	for _, group := range unsupported {
		for _, key := range group.keys {
			if differs(key, group.harmless) {
				t.Refuse(key, "not supported: "+group.why)
			}
		}
	}
	for _, u := range unheeded {
		if differs(u.key, u.harmless) {
			t.warn(u.key + " has no effect: " + u.instead)
		}
	}
	idle := slices.Clone(t.Idle)
	for _, name := range []string{"mapdebug", "reducedebug"} {
		if t.options.has(name) {
			idle = append(idle, "-"+name)
		}
	}
	for _, option := range idle {
		t.warn(option + " has no effect in mrnode")
	}
	return nil
}
