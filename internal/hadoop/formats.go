package hadoop

import (
	"math"
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/streaming"
)

var codecs = map[string]streaming.Codec{
	"": streaming.Deflate, "DefaultCodec": streaming.Deflate, "DeflateCodec": streaming.Deflate,
	"GzipCodec": streaming.Gzip, "BZip2Codec": streaming.Bzip2, "ZStandardCodec": streaming.Zstd,
}

func (t *translation) chooseFormats() error {
	t.spec.Rejoin = true
	input := &t.spec.Input
	input.Apart, input.Repeats, input.Keyed = true, true, true
	choose := t.chooseInputFormat
	if t.options.has("inputreader") {
		choose = t.chooseInputReader
	}
	if err := choose(input); err != nil {
		return err
	}
	// The key is all that keyonlytext sends, whatever the format.
	input.Keyed = t.keyOnly("stream.map.input") || !t.Bool("stream.map.input.ignoreKey", !input.Keyed)
	return t.chooseOutputFormat(&t.spec.Output)
}

func (t *translation) chooseInputFormat(input *streaming.Input) error {
	const delimiterKey = "textinputformat.record.delimiter"
	switch class := t.options.one("inputformat"); hadoopClass(class) {
	case "", "TextInputFormat":
		input.Keyed, t.job.Delimiter = false, t.Text(delimiterKey, "")
	case "CombineTextInputFormat":
		input.Apart, input.Combine, t.job.Delimiter = false, true, t.Text(delimiterKey, "")
	case "KeyValueTextInputFormat":
		const key = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
		separator := t.separator(key)
		if input.Format, input.Separator = streaming.KeyValues, separator[:min(1, len(separator))]; input.Separator >= "\x80" {
			t.Refuse(key, "the separator must be an ASCII character")
		}
	case "NLineInputFormat":
		input.LinesPerMap = t.Int("mapreduce.input.lineinputformat.linespermap", 1, 1, math.MaxInt32)
	case "FixedLengthInputFormat":
		const key = "fixedlengthinputformat.record.length"
		if input.Format, input.Length = streaming.Fixed, int(t.Int(key, 0, 1, plan.MaxRecord)); t.Word(key) == "" {
			return refusef("FixedLengthInputFormat needs -D %s=BYTES", key)
		}
	default:
		return refuseClass("-inputformat", class,
			"TextInputFormat, KeyValueTextInputFormat, NLineInputFormat, FixedLengthInputFormat and CombineTextInputFormat")
	}
	if t.job.Delimiter == "" && t.Text(delimiterKey, "") != "" {
		t.warn(delimiterKey + " has no effect on " + t.options.one("inputformat"))
	}
	return nil
}

func (t *translation) chooseInputReader(input *streaming.Input) error {
	if class := t.options.one("inputformat"); class != "" && hadoopClass(class) != "StreamInputFormat" {
		return refusef("-inputreader cannot go with -inputformat %s", class)
	}
	parts := strings.Split(t.options.one("inputreader"), ",")
	if class := hadoopClass(parts[0]); class != "StreamXmlRecordReader" && class != "StreamXmlRecord" {
		return refuseClass("-inputreader", parts[0], "StreamXmlRecordReader")
	}
	for _, setting := range parts[1:] {
		key, value, _ := strings.Cut(setting, "=")
		t.Set("stream.recordreader."+key, value)
	}
	if key := "stream.recordreader.slowmatch"; t.Bool(key, false) {
		t.Refuse(key, "not supported: begin and end are plain text, not regular expressions")
	}
	input.Format, input.Begin, input.End = streaming.XML, t.Text("stream.recordreader.begin", ""), t.Text("stream.recordreader.end", "")
	if input.Begin == "" || input.End == "" {
		return refusef("-inputreader %s needs ,begin=TEXT,end=TEXT", parts[0])
	}
	return nil
}

func (t *translation) chooseOutputFormat(output *streaming.Output) error {
	if class := t.options.one("outputformat"); class != "" && hadoopClass(class) != "TextOutputFormat" {
		return refuseClass("-outputformat", class, "TextOutputFormat")
	}
	output.Separator, output.Lazy = t.separator("mapreduce.output.textoutputformat.separator"), t.options.has("lazyOutput")
	if t.Bool("mapreduce.output.fileoutputformat.compress", false) {
		const key = "mapreduce.output.fileoutputformat.compress.codec"
		if output.Codec = codecs[hadoopClass(t.Word(key))]; output.Codec == "" {
			return refuseClass(key, t.Word(key), "DefaultCodec, GzipCodec, BZip2Codec and ZStandardCodec")
		}
	}
	return nil
}

// keyOnly reads the protocol of one side of a command.
func (t *translation) keyOnly(key string) bool {
	protocol := strings.ToLower(t.Word(key))
	if protocol != "" && protocol != "text" && protocol != "keyonlytext" {
		t.Refuse(key, "not supported: mrnode has only text and keyonlytext")
	}
	return protocol == "keyonlytext"
}
