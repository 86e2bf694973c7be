package hadoop

import (
	"strings"

	"github.com/mrmesh/mrnode/internal/hadoop/conf"
)

const streamingUsage = `Usage: hadoop jar ANY.jar [generic options] [streaming options]
       mapred streaming [generic options] [streaming options]

Generic options, which come first:
  -D KEY=VALUE          a property, by its old or its new name
  -conf FILE            an XML file of properties
  -fs local             make paths without a scheme local
  -files A,B#NAME       files for the tasks' working directory
  -archives A,B#NAME    zip, jar or tar files to unpack there

Streaming options:
  -input PATH...        files, directories or globs; in the mesh unless file://
  -output DIR           must not exist
  -mapper CMD           runs without a shell (default: pass records on)
  -combiner CMD
  -reducer CMD          or NONE, or aggregate (default: pass records on)
  -numReduceTasks N     default 1
  -inputformat CLASS    TextInputFormat, KeyValueTextInputFormat, NLineInputFormat,
                        FixedLengthInputFormat or CombineTextInputFormat
  -inputreader StreamXmlRecordReader,begin=TEXT,end=TEXT
  -outputformat CLASS   TextOutputFormat
  -partitioner CLASS    HashPartitioner or KeyFieldBasedPartitioner
  -io text|keyonlytext
  -cmdenv NAME=VALUE    a variable for the commands
  -file PATH...         like -files
  -lazyOutput           write no empty parts
  -background           submit the job, print its ID and leave
`

// arity says what follows an option.
type arity int

const (
	noValue  arity = iota + 1
	oneValue       // and only the first such option counts
	repeated       // one value each time
	several        // all values up to the next option
)

var streamingOptions = map[string]arity{
	"input": several, "file": several,
	"cmdenv": repeated, "jobconf": repeated, "cacheFile": repeated, "cacheArchive": repeated,
	"output": oneValue, "mapper": oneValue, "combiner": oneValue, "reducer": oneValue, "numReduceTasks": oneValue,
	"inputformat": oneValue, "inputreader": oneValue, "outputformat": oneValue, "partitioner": oneValue, "io": oneValue,
	"mapdebug": oneValue, "reducedebug": oneValue, "dfs": oneValue, "additionalconfspec": oneValue,
	"lazyOutput": noValue, "background": noValue, "verbose": noValue, "debug": noValue, "info": noValue, "help": noValue,
}

// options holds the values of the streaming options that were given.
type options map[string][]string

func (o options) has(name string) bool {
	_, ok := o[name]
	return ok
}

// one returns "" for an option that was not given.
func (o options) one(name string) string {
	if len(o[name]) == 0 {
		return ""
	}
	return o[name][0]
}

func parseOptions(args []string, warn func(string)) (options, error) {
	o := options{}
	for len(args) > 0 {
		option, name := args[0], conf.OptionName(args[0])
		count, kind := 1, streamingOptions[name]
		switch {
		case conf.IsGeneric(option):
			return nil, usagef("Unrecognized option: %s (generic options must come before all others)", option)
		case name == "":
			return nil, usagef("Found an unexpected argument on the command line: %q (a command of several words needs quotes)", option)
		case kind == 0:
			return nil, usagef("Unrecognized option: %s (-help lists them)", option)
		case kind == noValue:
			count = 0
		case len(args) == 1 || streamingOptions[conf.OptionName(args[1])] != 0:
			return nil, usagef("Missing argument for option: %s", name)
		case kind == oneValue && o.has(name):
			warn(option + " is given more than once, and only the first counts")
		}
		for kind == several && count+1 < len(args) && !strings.HasPrefix(args[count+1], "-") {
			count++
		}
		o[name], args = append(o[name], args[1:1+count]...), args[1+count:]
	}
	return o, nil
}

// splitCommand cuts a command into words at spaces outside quotes, and at every
// quote that opens or closes. Nothing else is special.
func splitCommand(command string) (words []string) {
	var quote byte
	start := 0
	endWord := func(at int) {
		if at > start {
			words = append(words, command[start:at])
		}
		start = at + 1
	}
	for i := range len(command) {
		switch c := command[i]; {
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
			endWord(i)
		case quote != 0 && c == quote, quote == 0 && c == ' ':
			quote = 0
			endWord(i)
		}
	}
	endWord(len(command))
	return words
}
