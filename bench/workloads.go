package main

import (
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// tabbed has DuckDB write what Save does.
const tabbed = "FORMAT csv, HEADER false, DELIMITER chr(9), QUOTE '', ESCAPE ''"

// DuckDB's views of the input.
const (
	plainCSV = "auto_detect=false, header=false, quote='', escape=''"
	lines    = "read_csv('{in}', " + plainCSV + ", delim=chr(1), columns={l: 'text'})"
	words    = "(SELECT unnest(string_split(l, ' ')) w FROM " + lines + ")"
	visits   = "read_csv('{in}', " + plainCSV + ", columns={ip: 'text', url: 'text', day: 'text', cents: 'bigint', country: 'text'})"
)

const (
	sumByAddress = "SELECT ip, sum(cents) FROM " + visits + " GROUP BY 1"
	sumByDay     = "SELECT day, sum(cents) FROM " + visits + " GROUP BY 1"
	sumOfCSV     = "SELECT ip, sum(cents) FROM read_csv('{in}', header=true, types={cents: 'bigint'}) GROUP BY 1"
	sumOfLengths = "SELECT sum(strlen(l)) FROM " + lines
	dayNumber    = "replace(day, '-', '')::int"

	awkMapper = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	// Appending "" has awk compare words such as "inf" and "nan" as text.
	awkReducer = `awk '$1 "" != word { if (n) print word "\t" n; word = $1 ""; n = 0 } { n += $2 } END { if (n) print word "\t" n }'`

	mapperScript, reducerScript = "examples/streaming/mapper.py", "examples/streaming/reducer.py"
)

var (
	maxTemp   = builtin("maxtemp").on("maxtemp", "weather").beside("SELECT substr(l, 16, 4), max(substr(l, 26, 5)::int) FROM "+lines+" GROUP BY 1", "")
	wordCount = builtin("wordcount").on("wordcount", "text").beside("SELECT w, count(*) FROM "+words+" GROUP BY 1", "")
	sorting   = builtin("sort").on("sort", "records").beside("SELECT l FROM "+lines+" ORDER BY 1", `LC_ALL=C sort -S 30% "$IN"`).but(ordered)
	aggregate = program("bench/jobs/aggregate").on("aggregate", "visits").beside(sumByAddress, "")
	invert    = program("bench/jobs/invert").on("invert", "visits").beside("SELECT url, count(DISTINCT ip) FROM "+visits+" GROUP BY 1", "")
	// counting is for inputs with one word on each line.
	counting = wordCount.beside("SELECT l, count(*) FROM "+lines+" GROUP BY 1", "")

	streamCat    = stream("stream-cat", "records", "cat", "cat")
	streamPython = stream("stream-python", "weather", "python3 "+mapperScript, "python3 "+reducerScript)
)

var coreWorkloads = []workload{
	core("maxtemp", maxTemp, 4),
	core("wordcount", wordCount, 4),
	core("sort", sorting, 3),
	core("aggregate", aggregate, 4),
	core("invert", invert, 3),
	core("tiny", maxTemp, 2).but(func(w *workload) { w.data, w.overDuckDB = tenLines, 1 }),
}

var groups = []group{
	{"core", coreWorkloads},
	{"obvious", []workload{obvious(maxTemp), obvious(wordCount), obvious(sorting), obvious(aggregate), obvious(invert)}},
	{"shapes", []workload{
		sorting.on("sort-sorted", "sorted"),
		sorting.on("sort-reversed", "reversed"),
		sorting.on("sort-equal", "equal"),
		sorting.on("sort-prefix", "prefixed"),
		sorting.on("sort-long-keys", "long-keys"),
		model("sort-big-values", "").on("sort-big-values", "big-values").beside(sorting.sql, sorting.shell).but(ordered),
		counting.on("count-equal", "equal"),
		counting.on("count-prefix", "prefixed"),
		counting.on("count-long-keys", "long-keys"),
		counting.on("count-distinct", "distinct"),
		invert.on("invert-hot-key", "hot-visits"),
		wordCount.on("words-non-ascii", "non-ascii"),
		wordCount.on("words-go-source", "go-source").beside(
			"SELECT w, count(*) FROM (SELECT unnest(string_split(replace(l, chr(9), ' '), ' ')) w FROM "+lines+") WHERE w <> '' GROUP BY 1", ""),
		unpacking("gzip", ".gz", sumOfLengths, `gzip -dc "$IN"`),
		unpacking("zstd", ".zst", sumOfLengths, `zstd -dc "$IN"`),
		unpacking("small-files", ".files", "SELECT sum(size - len(string_split(content, chr(10))) + 1) FROM read_text('{in}/*')",
			`find "$IN" -type f -exec cat {} +`),
	}},
	{"reducers", []workload{
		withReducers(wordCount, 1), withReducers(wordCount, 1000), withReducers(sorting, 1), withReducers(sorting, 1000),
		withReducers(invert, 1), withReducers(invert, 1000),
	}},
	{"memory", []workload{
		sorting.on("sort-512MiB", "records").with("--memory", "512MiB").but(func(w *workload) { w.onlyLocal, w.maxPeakMiB = true, 768 }),
	}},
	{"interfaces", []workload{
		model("key-struct", "SELECT day, country, sum(cents) FROM "+visits+" GROUP BY 1, 2"),
		program("examples/topwords").on("topwords", "text").but(ordered).
			beside("SELECT count(*) n, w FROM "+words+" GROUP BY w ORDER BY n DESC, w LIMIT 10", ""),
		joining("csvjoin", "bench/jobs/csvjoin").beside("SELECT c.id, o.id, cents, name, country FROM read_csv('{in}', header=true) o "+
			"JOIN read_csv('{second}', header=true) c ON o.customer = c.id", ""),
		reading("csv", "csv", "csv").beside(sumOfCSV, ""),
		reading("quoted-csv", "csv", "quoted-csv").beside(sumOfCSV, ""),
		reading("jsonl", "jsonl", "jsonl").beside("SELECT ip, sum(cents) FROM read_ndjson('{in}', columns={ip: 'text', cents: 'bigint'}) GROUP BY 1", ""),
		grep("grep-literal", "tion", "contains(l, 'tion')", "-F tion"),
		grep("grep-any-case", "(?i)TION", "regexp_matches(l, '(?i)TION')", "-i TION"),
		grep("grep-regexp", "[qz][a-z]*[xj] ", "regexp_matches(l, '[qz][a-z]*[xj] ')", "-E '[qz][a-z]*[xj] '"),
	}},
	{"streaming", []workload{
		streamCat,
		stream("stream-awk", "text", awkMapper, awkReducer),
		streamPython.with("--file", mapperScript, "--file", reducerScript),
		viaHadoop("hadoop-cat", streamCat, "-mapper", "cat", "-reducer", "cat"),
		viaHadoop("hadoop-python", streamPython,
			"-files", mapperScript+","+reducerScript, "-mapper", "python3 mapper.py", "-reducer", "python3 reducer.py"),
	}},
	{"fs", []workload{
		fileCommand("fs-put", "fs", "put", "{local-in}", "{out}/part-0"),
		fileCommand("fs-get", "fs", "get", "{in}", "{local-out}/part-0"),
	}},
	{"formats", []workload{
		unpacking("lines", "", sumOfLengths, `cat "$IN"`),
		unpacking("bzip2", ".bz2", "", `bzip2 -dc "$IN"`),
		unpacking("utf16", ".utf16", "", `iconv -f UTF-16 -t UTF-8 "$IN"`),
		reading("whole-files", "whole", "records").but(func(w *workload) { w.packing = ".files" }),
		reading("delimited", "delimited", "records"), reading("keyvalues", "keyvalues", "records"), reading("permap", "permap", "records"),
		reading("fixed", "fixed", "records"), reading("own", "own", "records"),
		saving("text", ""), saving("own", strings.Replace(tabbed, "chr(9)", "' '", 1)), saving("jsonl", "FORMAT json"),
		saving("csv", "FORMAT csv").but(opaque), compressing(plan.Gzip), compressing(plan.Zstd),
	}},
	{"model", []workload{
		model("key-string", sumByDay), model("key-bytes", sumByDay),
		model("key-int", "SELECT "+dayNumber+", sum(cents) FROM "+visits+" GROUP BY 1"),
		model("key-mixed", "SELECT country, "+dayNumber+", sum(cents) FROM "+visits+" GROUP BY 1, 2"),
		model("key-float", ""), model("key-time", ""), model("key-glued", ""),
		model("by-join", "SELECT ip, cents, max(cents) OVER (PARTITION BY ip) FROM "+visits),
		model("by-left-join", ""), model("by-full-join", ""), model("by-descending", ""),
		model("by-reduce", sumByAddress), model("by-combine", sumByAddress), model("by-values", sumByAddress), model("by-partition", sumByAddress),
	}},
	{"examples", []workload{
		joining("join", "examples/join").but(opaque),
		program("examples/index").on("index", "text").but(func(w *workload) { w.onlyLocal = true }), // its output names the input
		program("examples/visits").on("visits", "hits"),
		program("examples/pagerank").on("pagerank", "links").with("-p", "rounds=3").but(ordered),
	}},
}
