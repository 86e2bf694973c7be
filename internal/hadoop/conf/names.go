package conf

// NewNames has today's name for each old one that a job here acts on, refuses
// or commonly reads from its environment.
var NewNames = map[string]string{
	"dfs.block.size":                            "dfs.blocksize",
	"fs.default.name":                           "fs.defaultFS",
	"io.sort.mb":                                "mapreduce.task.io.sort.mb",
	"key.value.separator.in.input.line":         "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"map.output.key.field.separator":            "mapreduce.map.output.key.field.separator",
	"mapred.cache.archives":                     "mapreduce.job.cache.archives",
	"mapred.cache.files":                        "mapreduce.job.cache.files",
	"mapred.compress.map.output":                "mapreduce.map.output.compress",
	"mapred.input.dir":                          "mapreduce.input.fileinputformat.inputdir",
	"mapred.input.dir.recursive":                "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.input.pathFilter.class":             "mapreduce.input.pathFilter.class",
	"mapred.job.map.memory.mb":                  "mapreduce.map.memory.mb",
	"mapred.job.name":                           "mapreduce.job.name",
	"mapred.job.priority":                       "mapreduce.job.priority",
	"mapred.job.queue.name":                     "mapreduce.job.queuename",
	"mapred.job.reduce.memory.mb":               "mapreduce.reduce.memory.mb",
	"mapred.line.input.format.linespermap":      "mapreduce.input.lineinputformat.linespermap",
	"mapred.linerecordreader.maxlength":         "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.map.child.env":                      "mapreduce.map.env",
	"mapred.map.max.attempts":                   "mapreduce.map.maxattempts",
	"mapred.map.output.compression.codec":       "mapreduce.map.output.compress.codec",
	"mapred.map.tasks":                          "mapreduce.job.maps",
	"mapred.map.tasks.speculative.execution":    "mapreduce.map.speculative",
	"mapred.mapoutput.key.class":                "mapreduce.map.output.key.class",
	"mapred.mapoutput.value.class":              "mapreduce.map.output.value.class",
	"mapred.max.map.failures.percent":           "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":        "mapreduce.reduce.failures.maxpercent",
	"mapred.max.split.size":                     "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.min.split.size":                     "mapreduce.input.fileinputformat.split.minsize",
	"mapred.output.compress":                    "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":           "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.compression.type":            "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.dir":                         "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.class":                   "mapreduce.job.output.key.class",
	"mapred.output.key.comparator.class":        "mapreduce.job.output.key.comparator.class",
	"mapred.output.value.class":                 "mapreduce.job.output.value.class",
	"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
	"mapred.reduce.child.env":                   "mapreduce.reduce.env",
	"mapred.reduce.max.attempts":                "mapreduce.reduce.maxattempts",
	"mapred.reduce.slowstart.completed.maps":    "mapreduce.job.reduce.slowstart.completedmaps",
	"mapred.reduce.tasks":                       "mapreduce.job.reduces",
	"mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
	"mapred.skip.map.max.skip.records":          "mapreduce.map.skip.maxrecords",
	"mapred.skip.reduce.max.skip.groups":        "mapreduce.reduce.skip.maxgroups",
	"mapred.task.timeout":                       "mapreduce.task.timeout",
	"mapred.text.key.comparator.options":        "mapreduce.partition.keycomparator.options",
	"mapred.text.key.partitioner.options":       "mapreduce.partition.keypartitioner.options",
	"mapred.textoutputformat.separator":         "mapreduce.output.textoutputformat.separator",
	"mapred.work.output.dir":                    "mapreduce.task.output.dir",
	"mapreduce.combine.class":                   "mapreduce.job.combine.class",
	"mapreduce.inputformat.class":               "mapreduce.job.inputformat.class",
	"mapreduce.map.class":                       "mapreduce.job.map.class",
	"mapreduce.outputformat.class":              "mapreduce.job.outputformat.class",
	"mapreduce.partitioner.class":               "mapreduce.job.partitioner.class",
	"mapreduce.reduce.class":                    "mapreduce.job.reduce.class",
	"user.name":                                 "mapreduce.job.user.name",
}

func newName(key string) string {
	if name, old := NewNames[key]; old {
		return name
	}
	return key
}
