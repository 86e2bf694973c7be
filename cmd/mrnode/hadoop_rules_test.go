package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"strings"
)

// hadoopRule is one thing that Hadoop Streaming does, or that mrnode does in its place.
type hadoopRule struct {
	name string
	// in is the file "in". The job reads it unless args has an -input.
	in    string
	files map[string]string
	args  []string
	// want is the parts, with a | after each but the last. If parts is set, it names them.
	want, parts string
	// A code other than 0 means that there is no output.
	code int
	says string
	// onMesh repeats the rule there.
	onMesh bool
}

// words cuts at spaces, and then turns each ~ into one.
func words(line string) []string {
	all := strings.Split(line, " ")
	for i, word := range all {
		all[i] = strings.ReplaceAll(word, "~", " ")
	}
	return all
}

func gzipMember(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	if err := cmp.Or(err, w.Close()); err != nil {
		panic(err)
	}
	return packed.String()
}

func zipOfOne(name, text string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	file, err := w.Create(name)
	if err == nil {
		_, err = file.Write([]byte(text))
	}
	if err := cmp.Or(err, w.Close()); err != nil {
		panic(err)
	}
	return packed.String()
}

const (
	byKeyFields   = " -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
	keyFieldOrder = "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator "
	// showTabs is a command whose output shows the tabs of its input.
	showTabs = "tr~\\t~T"
)

var (
	visibleAndHidden = map[string]string{"d/a": "a\n", "d/b": "b\n", "d/_c": "c\n", "d/.e": "e\n"}
	withSubdirectory = map[string]string{"d/a": "a\n", "d/sub/b": "b\n"}
)

var hadoopInputRules = []hadoopRule{
	{name: "a directory gives its visible files", files: visibleAndHidden, args: words("-input d -mapper cat"), want: "a\t\nb\t\n"},
	{name: "inputs accumulate, and a file matched twice is read twice", files: visibleAndHidden, onMesh: true,
		args: words("-input d/a,d/{a,b} d/b -input d/[^b] -mapper cat -reducer uniq~-c"), want: "      3 a\t\n      2 b\t\n"},
	{name: "a hidden file is dropped even when named", files: visibleAndHidden, args: words("-input d/_c"), code: 5, says: "is never read"},
	{name: "two stars are one", files: withSubdirectory, args: words("-input **/b"), code: 5, says: "matches 0 files"},
	{name: "every missing input is listed", args: words("-input gone,x*"), code: 5, says: "/gone\nInput Pattern file://"},
	{name: "a subdirectory fails the job", files: withSubdirectory, args: words("-input d"), code: 5, says: "Not a file: file://"},
	{name: "recursive input", files: withSubdirectory, args: words("-D mapred.input.dir.recursive=true -input d -mapper cat"), want: "a\t\nb\t\n"},
	{name: "ignored subdirectories", files: withSubdirectory, want: "a\t\n",
		args: words("-D mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true -input d -mapper cat")},
	{name: "an empty directory starts no mapper", files: map[string]string{"d/_SUCCESS": ""}, onMesh: true,
		args: words("-input d -mapper echo~ran -numReduceTasks 2"), want: "|", parts: "part-00000 part-00001"},
	{name: "an empty file still gets a mapper", args: words("-mapper echo~ran"), want: "ran\t\n"},
	{name: "the number of maps sets the split size", in: "a\nb\nc\nd\n", args: words("-D mapred.map.tasks=2 -mapper wc~-l -reducer NONE"), want: "2\t\n|2\t\n"},
	{name: "a huge least split keeps files whole", in: "a\nb\nc\nd\n", want: "4\t\n",
		args: words("-D mapred.map.tasks=4 -D mapred.min.split.size=9223372036854775807 -mapper wc~-l -reducer NONE")},
	{name: "LF, CRLF and CR end lines, and a BOM goes", in: "\ufeffa\r\nb\r\rc", args: words("-reducer NONE"), want: "0\ta\n6\tb\n8\t\n9\tc\n"},
	{name: "a delimiter replaces them", in: `a\b;c\;d`, args: words(`-D textinputformat.record.delimiter=\; -mapper cat -reducer NONE`), want: "a\\b;c\t\nd\t\n"},
	{name: "a long line is kept", in: "long\n", args: words("-D mapred.linerecordreader.maxlength=2 -mapper cat"), want: "long\t\n", says: "no line is skipped"},
	{name: "all members of a gzip file", files: map[string]string{"f.gz": gzipMember("a\n") + gzipMember("b\n")}, args: words("-input f.gz"), want: "0\ta\n2\tb\n"},
	{name: "a gzip file cut short", files: map[string]string{"f.gz": gzipMember("a\n")[:15]}, args: words("-input f.gz"), code: 1, says: "cut short"},
	{name: "snappy input", files: map[string]string{"f.snappy": "x"}, args: words("-input f.snappy"), code: 3, says: "cannot read .snappy"},
	{name: "KeyValueText cuts at the separator's first character", in: "a,b,c\nd\n", want: "aTb,c\t\ndT\t\n",
		args: words("-D key.value.separator.in.input.line=,; -inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat -mapper " + showTabs)},
	{name: "NLine sends offsets", in: "a\nb\nc\n", want: "0\ta\n2\tb\n|4\tc\n", onMesh: true,
		args: words("-D mapreduce.input.lineinputformat.linespermap=2 -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -mapper cat -reducer NONE")},
	{name: "ignoreKey leaves them out", in: "a\n", args: words("-D stream.map.input.ignoreKey=true -inputformat NLineInputFormat -mapper cat"), want: "a\t\n"},
	{name: "or sends them for text", in: "a\n", args: words("-D stream.map.input.ignoreKey=false -mapper cat"), want: "0\ta\n"},
	{name: "FixedLength", in: "abcd", args: words("-D fixedlengthinputformat.record.length=2 -inputformat FixedLengthInputFormat -mapper cat"), want: "0\tab\n2\tcd\n"},
	{name: "FixedLength with a partial record", in: "abc", args: words("-D fixedlengthinputformat.record.length=2 -inputformat FixedLengthInputFormat"), code: 1},
	{name: "FixedLength needs a length", args: words("-inputformat FixedLengthInputFormat"), code: 3, says: "fixedlengthinputformat.record.length"},
	{name: "Combine packs files and keeps their offsets", files: visibleAndHidden, want: "0\ta\n0\tb\n",
		args: words("-input d -inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat -mapper cat -reducer NONE")},
	{name: "Combine packs up to a size", files: visibleAndHidden, want: "0\ta\n|0\tb\n",
		args: words("-D mapred.max.split.size=2 -input d -inputformat CombineTextInputFormat -mapper cat -reducer NONE")},
	{name: "gzip under another name is not taken for text", in: gzipMember("a\n"), args: words("-mapper cat"), code: 1, says: "holds gzip data"},
	{name: "XML records", in: "x<p>a</p>y<p>b</p>", args: words("-inputreader StreamXmlRecordReader,begin=<p>,end=</p> -mapper " + showTabs), want: "<p>a</p>T\t\n<p>b</p>T\t\n"},
}

var hadoopShuffleRules = []hadoopRule{
	{name: "Text's hash, and a file for an empty partition", in: "1949\n1950\né\n", onMesh: true,
		args: words("-mapper cat -numReduceTasks 4"), want: "1950\t\n||1949\t\n|é\t\n", parts: "part-00000 part-00001 part-00002 part-00003"},
	{name: "lazy output", in: "1949\n", args: words("-mapper cat -numReduceTasks 4 -lazyOutput"), want: "1949\t\n", parts: "part-00002", onMesh: true},
	{name: "keys sort by unsigned bytes", in: "é\nb\nB\n10\n9\n", args: words("-mapper cat"), want: "10\t\n9\t\nB\t\nb\t\né\t\n"},
	{name: "the identity mapper's offsets sort as numbers", in: "12345678\nb\nc\n", args: words("-mapper org.apache.hadoop.mapred.lib.IdentityMapper"), want: "0\t12345678\n9\tb\n11\tc\n"},
	{name: "-numReduceTasks wins over -D", in: "a\n", args: words("-Dmapred.reduce.tasks=3 -mapper cat -numReduceTasks 1"), want: "a\t\n"},
	{name: "NONE wins over that, and has no sort or combiner", in: "b\na\n", args: words("-mapper cat -combiner false -reducer NONE -numReduceTasks 2"), want: "b\t\na\t\n"},
	{name: "a map-only job has a part for each map", files: visibleAndHidden, args: words("-D mapreduce.job.reduces=0 -input d -mapper cat"), want: "a\t\n|b\t\n", onMesh: true},
	{name: "a combiner", in: "a\na\nb\n", args: words("-mapper cat -combiner uniq -reducer cat"), want: "a\t\nb\t\n"},
	{name: "the output's separator stays for an empty value", in: "a\tb\tc\nd\n", args: words("-D mapred.textoutputformat.separator=, -mapper cat"), want: "a,b\tc\nd,\n"},
	{name: "keyonlytext output gains no tab", in: "a\n", args: words("-D stream.reduce.output=keyonlytext -mapper cat -reducer cut~-f1"), want: "a\n"},
	{name: "keyonlytext on every side", in: "a\nb\n", args: words("-io keyonlytext -mapper cat -reducer cat"), want: "0\n2\n"},
	{name: "a reducer gets a tab after a key without a value", in: "a\n", args: words("-mapper cat -reducer " + showTabs), want: "aT\t\n"},
	{name: "a CR on stdout ends a line", args: words(`-mapper printf~b\ra\r\n`), want: "a\t\nb\t\n"},
	{name: "a reducer without input keeps its output", args: words("-mapper cat -reducer wc~-l"), want: "0\t\n"},
	{name: "key fields and four separators", in: "a.b.c.d\nx.y\n", want: "a.b=c\td\nx.y=\t\n",
		args: words("-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=2 -D stream.reduce.input.field.separator== " +
			"-D stream.reduce.output.field.separator=. -D stream.num.reduce.output.key.fields=2 -mapper cat -reducer cat")},
	{name: "the mapper's input separator", in: "a\n", args: words("-D stream.map.input.field.separator=: -inputformat NLineInputFormat -mapper cat"), want: "0:a\t\n"},
	{name: "KeyFieldBasedPartitioner starts from 0", in: "1949\tb\n1950\tx\n1949\ta\n", want: "|1949\ta\t\n1949\tb\t\n||1950\tx\t\n", onMesh: true,
		args: words("-D stream.num.map.output.key.fields=2 -D mapred.text.key.partitioner.options=-k1,1 -mapper cat -numReduceTasks 4" + byKeyFields)},
	{name: "num.key.fields.for.partition wins", in: "1949.b\n1950.b\n", want: "|1949.b\t\n||1950.b\t\n",
		args: words("-D map.output.key.field.separator=. -D num.key.fields.for.partition=1 -D mapreduce.partition.keypartitioner.options=-k2,2 -mapper cat -numReduceTasks 4" + byKeyFields)},
	{name: "options need their class", in: "10\n9\n", args: words("-D mapred.text.key.comparator.options=-n -mapper cat"), want: "10\t\n9\t\n", says: "has no effect without"},
	{name: "KeyFieldBasedComparator", in: "a,9\nb,10\nc\nd,-1.5\n", want: "b,10\t\na,9\t\nd,-1.5\t\nc\t\n", onMesh: true,
		args: words(keyFieldOrder + "-D map.output.key.field.separator=, -D mapreduce.partition.keycomparator.options=-k2,2nr -mapper cat")},
	{name: "keys that compare equal are not rewritten", in: "b,1\na,1\nb,1\n", want: "a,1\t\nb,1\t\nb,1\t\n",
		args: words(keyFieldOrder + "-D map.output.key.field.separator=, -D mapreduce.partition.keycomparator.options=-k2,2 -mapper cat -reducer cat")},
	{name: "aggregate", in: "LongValueSum:a\t1\nDoubleValueSum:z\t1e7\nLongValueSum:a\t2\nvaluehistogram:h\tx\n", onMesh: true,
		args: words("-mapper cat -reducer aggregate"), want: "z\t1.0E7\na\t3\nh\t1\t1\t1\t1\t1.0\t0.0\n"},
	{name: "aggregate with an unknown type", in: "Mean:a\t1\n", args: words("-mapper cat -reducer aggregate"), code: 1, says: `no type "Mean"`},
	{name: "the default codec", in: "a\n", args: words("-D mapred.output.compress=true -mapper cat"), want: "a\t\n", parts: "part-00000.deflate"},
	{name: "gzip output", in: "a\n", want: "a\t\n", parts: "part-00000.gz",
		args: words("-D mapred.output.compress=TRUE -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec -mapper cat")},
	{name: "bzip2 output", in: "a\n", want: "a\t\n", parts: "part-00000.bz2",
		args: words("-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.BZip2Codec -mapper cat")},
	{name: "zstd output", in: "a\n", want: "a\t\n", parts: "part-00000.zst",
		args: words("-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.ZStandardCodec -mapper cat")},
	{name: "an existing output", files: map[string]string{"there/x": ""}, args: words("-output there"), code: 5, says: "/there already exists"},
}

const helloScript = "#!/bin/sh\necho hello\n"

var hadoopCommandRules = []hadoopRule{
	{name: "no shell, and each quote ends a word", args: words(`-mapper printf~%s,~a'b~c'"d'"~|~$HOME~\x`), want: "a,b c,d',|,$HOME,\\x,\t\n"},
	{name: "-files with a link name, made executable", files: map[string]string{"dir/m.sh": helloScript}, args: words("-files dir/m.sh#m -mapper m"), want: "hello\t\n", onMesh: true},
	{name: "-file rewrites the command", files: map[string]string{"dir/m.sh": helloScript}, args: words("-file dir/m.sh -mapper dir/m.sh"), want: "hello\t\n"},
	{name: "-files does not", files: map[string]string{"dir/m.sh": helloScript}, args: words("-files dir/m.sh -mapper dir/m.sh"), code: 1, says: "dir/m.sh"},
	{name: "a script is no class", files: map[string]string{"my.Script": helloScript}, args: words("-files my.Script -mapper my.Script"), want: "hello\t\n"},
	{name: "-archives", files: map[string]string{"a.zip": zipOfOne("d/f", "x\n")}, args: words("-archives a.zip#lib,a.zip -mapper cat~lib/d/f~a.zip/d/f"), want: "x\t\nx\t\n", onMesh: true},
	{name: "a missing file", args: words("-files gone.py"), code: 2, says: "gone.py does not exist"},
	{name: "two files of one name", files: map[string]string{"a/f": "", "b/f": ""}, args: words("-files a/f,b/f"), code: 3, says: "both be called f"},
	{name: "-cmdenv wins over a property, and is cut at a space", args: words("-D a.b=1 -cmdenv a_b=2~3 -cmdenv C=x=y -mapper printenv~a_b~C"), want: "2\t\nx=y\t\n", says: `"3" is left out`},
	{name: "properties under both names", want: "1\t\n2\t\n2\t\nn\t\nn\t\n",
		args: words("-D my-own.key=1 -jobconf mapred.job.name=n -mapper printenv~my_own_key~mapred_job_name~mapreduce_job_name~mapred_job_priority~mapreduce_job_priority -jobconf mapreduce.job.priority=2")},
	{name: "truncated properties", args: words("-D stream.jobconf.truncate.limit=2 -D k=long -mapper printenv~k"), want: "lo\t\n"},
	{name: "the task's variables", in: "abc\n", onMesh: true, want: "true 0 0 4 file: in _m_000000\t\n", files: map[string]string{"m": `echo $mapred_task_is_map $mapreduce_task_partition $map_input_start \
		$mapreduce_map_input_length ${map_input_file%%/*} ${mapreduce_map_input_file##*/} ${mapreduce_task_id#task_${mapred_job_id#job_}}`},
		args: words("-files m -mapper sh~m")},
	{name: "-conf, over which -D wins", args: words("-D a=d -conf c.xml -mapper printenv~a~b"), want: "c\t\nd\t\n",
		files: map[string]string{"c.xml": `<configuration><property name="a" value="c"/><property><name>b</name><value>c</value></property></configuration>`}},
	{name: "counters", args: words(`-mapper sh~-c~"echo~reporter:counter:G,n,2~>&2;~echo~reporter:counter:G,n,3~>&2"`), says: "\n\tG\n\t\tn=5\n"},
	{name: "another prefix for them", args: words(`-D stream.stderr.reporter.prefix=r: -mapper sh~-c~"echo~r:counter:G,n,2~>&2"`), says: "\t\tn=2\n"},
	{name: "grep without a match fails", in: "a\n", args: words("-mapper grep~b"), code: 1, says: ", Status : FAILED\n"},
	{name: "unless that is allowed", in: "a\n", args: words("-D stream.non.zero.exit.is.failure=false -mapper grep~b")},
	{name: "head passes on a small input", in: strings.Repeat("a\n", 1000), args: words("-mapper head~-1"), want: "a\t\n"},
	{name: "and fails on a large one", in: strings.Repeat("a\n", 1<<20), args: words("-D mapred.map.tasks=1 -mapper head~-1"), code: 1},
	{name: "unless that is tolerated", in: strings.Repeat("a\n", 1<<20), args: words("-D mapred.map.tasks=1 -D stream.minRecWrittenToEnableSkip_=0 -mapper head~-1"), want: "a\t\n"},
	{name: "a silent task times out", args: words("-D mapred.task.timeout=50 -mapper sleep~600"), code: 1, says: "progress"},
	{name: "a timeout of 0 is none", in: "a\n", args: words("-D mapreduce.task.timeout=0 -mapper cat"), want: "a\t\n"},
}

var hadoopRefusals = []hadoopRule{
	{name: "generic options come first", args: words("-mapper cat -D a=b"), code: 1, says: "Unrecognized option: -D"},
	{name: "a stray argument", args: words("-mapper wc lines"), code: 1, says: `"lines"`},
	{name: "an unknown option", args: words("-maper cat"), code: 1, says: "-maper"},
	{name: "an option without its value", args: words("-mapper -reducer cat"), code: 1, says: "Missing argument for option: mapper"},
	{name: "-D without a value", args: words("-D mapred.reduce.tasks"), code: 3, says: "is not KEY=VALUE"},
	{name: "a number that is none", args: words("-numReduceTasks two"), code: 3, says: "-numReduceTasks=two"},
	{name: "a truth that is none", args: words("-D mapred.output.compress=yes"), code: 3, says: "mapred.output.compress=yes"},
	{name: "bad key options", args: words(keyFieldOrder + "-D mapred.text.key.comparator.options=-k1,1g"), code: 3, says: `"-k1,1g"`},
	{name: "a Java mapper", args: words("-mapper com.example.Words"), code: 3, says: "com.example.Words"},
	{name: "a Java reducer by property", args: words("-D mapred.reducer.class=Sum"), code: 3, says: "mapred.reducer.class: cannot run the Java class Sum"},
	{name: "a Java partitioner", args: words("-partitioner org.apache.hadoop.mapred.lib.TotalOrderPartitioner"), code: 3, says: "TotalOrderPartitioner"},
	{name: "a Java comparator", args: words("-D mapred.output.key.comparator.class=my.Order"), code: 3, says: "my.Order"},
	{name: "a grouping comparator", args: words("-D mapred.output.value.groupfn.class=my.Group"), code: 3, says: "mapred.output.value.groupfn.class=my.Group"},
	{name: "another's class of a known name", args: words("-inputformat com.example.TextInputFormat"), code: 3, says: "com.example.TextInputFormat"},
	{name: "sequence files", args: words("-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"), code: 3, says: "SequenceFileOutputFormat"},
	{name: "typed bytes", args: words("-io typedbytes"), code: 3, says: "-io=typedbytes"},
	{name: "snappy output", args: words("-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.SnappyCodec"), code: 3, says: "SnappyCodec"},
	{name: "tasks that may fail", args: words("-D mapreduce.map.failures.maxpercent=5"), code: 3, says: "mapreduce.map.failures.maxpercent=5"},
	{name: "XML by regular expression", args: words("-inputreader StreamXmlRecordReader,begin=a,end=b,slowmatch=true"), code: 3, says: "slowmatch"},
	{name: "variables for mappers alone", args: words("-D mapreduce.map.env=A=1"), code: 3, says: "mapreduce.map.env=A=1"},
	{name: "another file system", args: words("-input gs://bucket/x"), code: 1, says: `"gs"`},
}
