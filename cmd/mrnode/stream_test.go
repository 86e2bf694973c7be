package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// streamed runs a streaming job over the file "in", and returns what it prints.
func (u *user) streamed(args ...string) string {
	u.Helper()
	return u.ok(append([]string{"stream", "-i", "in"}, args...)...)
}

func (u *user) needs(program string) {
	if !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	}) {
		u.Skip(program, "is not installed")
	}
}

func maxTempScripts() (args []string) {
	for _, role := range []string{"mapper", "reducer"} {
		args = append(args, "--file", filepath.Join(filepath.Dir(weatherPath), "streaming", role+".py"), "--"+role, role+".py")
	}
	return args
}

func TestStreamMaxTemp(t *testing.T) {
	everywhere(t, func(u *user) {
		u.needs("python3")
		job := append([]string{"stream"}, maxTempScripts()...)
		u.equal(u.ok(append(job, "-i", weatherPath)...), weatherMaxima)
		if data := os.Getenv("MRNODE_TESTDATA"); data != "" {
			p := u.start(append(job, "-i", filepath.Join(data, "ncdc"), "--combiner", "./reducer.py")...)
			u.equal(u.exits(p, 0, "readings,dropped"), "1901\t317\n1902\t244\n")
		}
	})
}

func TestStreamLines(t *testing.T) {
	u := newUser(t)
	const scores = "b\t10\tx\na\t9\ty\nb\t9\tz\na\t-1.5\n"
	for _, test := range []struct {
		in, want string
		args     []string
	}{
		{"\ufeffb\r\n\r\na\tx\ra\t\nc", "b\n\na\tx\na\t\nc\n", []string{"--mapper", "cat", "--split-size", "3"}},
		{"b\n\na\tz\na\t\na\na\ty\n", "\na\tz\na\t\na\na\ty\nb\n", []string{"--mapper", "cat", "--reducer", "cat", "--split-size", "4", "--slots", "1"}},
		{"", "a\nb\nc\n", []string{"--mapper", `printf 'a\r\nb\rc'`}},
		{"x\n", "0\n", []string{"--mapper", "grep y", "--allow-exit", "1", "--reducer", "wc -l | tr -d ' '"}},
		{"10\n9\n-3\n", "10\n9\n-3\n", []string{"--reducer", "cat", "--numeric", "--reverse"}},
		{"1,10,x\n1,9,y\n", "1,9,y\n1,10,x\n", []string{"--mapper", "cat", "--separator", ",", "--key-fields", "2", "--numeric"}},
		{scores, "a\t9\ty\na\t-1.5\nb\t10\tx\nb\t9\tz\n", []string{"--key-fields", "2", "--sort-by", "-k1,1 -k2,2nr"}},
		// Hadoop's hash of "a" is 97.
		{scores, "b\t10\tx\nb\t9\tz\n2\na\t-1.5\na\t9\ty\n2\n", []string{"--reducer", "awk '1; END { print NR }'", "--key-fields", "2", "--partition-fields", "1", "--reducers", "2"}},
		{"a;b;;c", "a\nb\n\nc\n", []string{"--mapper", "cat", "--delimiter", ";"}},
		{"1\n2\n3\n4\n5\n", "1+2\n3+4\n5\n", []string{"--mapper", "paste -sd+ -", "--lines-per-map", "2"}},
		{"abcdef", "ab\ncd\nef\n", []string{"--mapper", "cat", "--input-format", "fixed", "--record-length", "2", "--split-size", "3"}},
		{"a=1=2\nb\n", "a\t1=2\nb\t\n", []string{"--mapper", "cat", "--input-format", "keyvalues", "--input-separator", "="}},
		{"{\"a\": 1}\n\n[2]\n{\n", "{\"a\": 1}\n[2]\n", []string{"--mapper", "cat", "--input-format", "jsonl", "--skip-bad", "1"}},
		{"a\r\nb", "4\n", []string{"--mapper", "wc -c | tr -d ' '", "--input-format", "whole", "--split-size", "1"}},
		{"n;Say\r\n1;\"a\r\n\"\"b\"\"\"\r\n\r\n2;\\\r\n", `{"n":"1","Say":"a\n\"b\""}` + "\n" + `{"n":"2","Say":"\\"}` + "\n", []string{"--mapper", "cat", "--input-format", "csv", "--split-size", "5"}},
		{"1,2\n", `{"a":"1","b":"2"}` + "\n", []string{"--mapper", "cat", "--input-format", "csv", "--columns", "a,b"}},
		{strings.Repeat("line\n", 200_000), "line\n", []string{"--mapper", "cat | head -1", "--allow-unread"}},
	} {
		u.write("in", test.in)
		if got := u.streamed(test.args...); got != test.want {
			t.Errorf("%q: got %q, want %q", test.args, got, test.want)
		}
	}
}

// The input is larger than the pipes, and has a line that is too.
func TestStreamAgainstReference(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var in, want strings.Builder
	for i := range 150_000 {
		word := fmt.Sprintf("w%x", random.IntN(1+random.IntN(5000)))
		if i == 70_000 {
			word = strings.Repeat("x", 600_000)
		}
		counts[word]++
		in.WriteString(word + []string{"\n", "\n", "\r\n"}[i/50_000])
	}
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&want, "%s\t%d\n", word, counts[word])
	}
	const sum = `awk '$1 != word && n { print word "\t" n; n = 0 } { word = $1; n += $2 } END { if (n) print word "\t" n }'`
	everywhere(t, func(u *user) {
		u.write("in", in.String())
		job := []string{"--mapper", `awk '{ print $0 "\t1" }'`, "--reducer", sum, "--split-size", "700KB"}
		u.equal(u.streamed(job...), want.String())
		u.equal(sortedLines(u.streamed(append(job, "--combiner", sum, "--reducers", "auto", "--partition-fields", "1", "--reverse")...)), want.String())
		u.equal(u.streamed("--mapper", "cat"), strings.ReplaceAll(in.String(), "\r", ""))
	})
}

func TestStreamSurroundings(t *testing.T) {
	everywhere(t, func(u *user) {
		u.env = append(u.env, "PLANTED=secret-marker", "PASSED=two words")
		u.write("in/a", "1\n")
		u.write("in/b", "2\n")
		u.write("in/c", "")
		const report = `echo reporter:status:busy >&2; echo 'reporter:counter:my group,seen,2' >&2; echo reporter:counter:broken >&2`
		var info struct{ Counters map[string]int64 }
		u.json(&info, "stream", "-i", "in", "-o", "out", "--cmdenv", "PASSED", "--cmdenv", "A=b=c", "--reducers", "2",
			"--mapper", report+`; env | grep -e marker -e MRNODE; echo "$(cat) $map_input_file $mapreduce_map_input_length $mapred_task_is_map $PASSED $A"`,
			"--reducer", `cat; echo "part $mapreduce_task_partition $mapreduce_task_ismap ${map_input_file-none} $(ls "$TMPDIR" | wc -l | tr -d ' ')"`)
		u.equal(sortedLines(u.read("out/part-*")), " in/c 0 true two words b=c\n1 in/a 2 true two words b=c\n2 in/b 2 true two words b=c\npart 0 false none 0\npart 1 false none 0\n")
		u.equal(fmt.Sprint(info.Counters["my group,seen"], info.Counters["map_input_records"], info.Counters["reduce_output_records"]), "6 2 5")
	})
}

func tarGz(headers ...tar.Header) string {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	var err error
	for _, header := range headers {
		err = errors.Join(err, archive.WriteHeader(&header))
		_, _ = archive.Write([]byte("tar\n")[:header.Size]) // Close notices
	}
	if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
		panic(err)
	}
	return data.String()
}

func TestStreamShipsFiles(t *testing.T) {
	everywhere(t, func(u *user) {
		var zipped bytes.Buffer
		archive := zip.NewWriter(&zipped)
		member, err := archive.Create("deep/z")
		u.check(err)
		_, err = member.Write([]byte("zip\n"))
		u.check(errors.Join(err, archive.Close()))
		u.write("a.jar", zipped.String())
		u.write("b.tgz", tarGz(tar.Header{Name: "./t", Size: 4}, tar.Header{Name: "d/link", Typeflag: tar.TypeSymlink, Linkname: "../t"}))
		u.write("in", "in\n")
		u.write("lib/__init__.py", "hidden\n")
		u.write("table", "table\n")
		u.write("empty", "")
		u.write("bin/map.sh", "#!/bin/sh\ncat - a.jar/deep/z b/d/link lib/__init__.py renamed empty\n")
		u.equal(u.streamed("--mapper", "map.sh && test -x bin/map.sh", "--file", "bin/map.sh", "--file", "lib", "--file", "table#renamed",
			"--file", "empty", "--archive", "a.jar", "--archive", "b.tgz#b"), "in\nzip\ntar\nhidden\ntable\n")
	})
}

func TestStreamCompresses(t *testing.T) {
	u := newUser(t)
	u.write("in", "a\nb\n")
	for codec, suffix := range outputCodecs {
		u.streamed("--reducer", "cat", "--reducers", "5", "--compress", codec, "-o", codec)
		if parts := u.list(codec); !strings.HasSuffix(parts, "part-00004"+string(suffix)) {
			t.Errorf("%s wrote %s", codec, parts)
		}
		u.equal(u.ok("run", "sort", "-i", codec), "a\nb\n")
	}
}

func TestStreamUnderChaos(t *testing.T) {
	u := newUser(t)
	u.needs("python3")
	if os.Getenv("MRNODE_TESTDATA") == "" {
		t.Skip("MRNODE_TESTDATA does not name a folder with ncdc")
	}
	u.ok(append([]string{"chaos", "-i", filepath.Join(os.Getenv("MRNODE_TESTDATA"), "ncdc"), "-o", "out"}, maxTempScripts()...)...)
	u.equal(u.read("out/part-*"), "1901\t317\n1902\t244\n")
}
