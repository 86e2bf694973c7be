package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

var formatsJob = builtOnDemand("formats")

// numbered repeats a format for each number below 200.
func numbered(format string) string {
	var text strings.Builder
	for n := range 200 {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

// input writes a file and returns the flags that read it in small pieces: splits
// of a local file, or blocks on a mesh.
func (u *user) input(input, name, content string) []string {
	u.write(name, content)
	if slices.ContainsFunc(u.env, func(e string) bool { return strings.HasPrefix(e, "MRNODE_PEER=") && e != "MRNODE_PEER=" }) {
		stored := filepath.Join("/", u.Name(), name)
		u.ok("fs", "put", "--block-size", "1021", name, stored)
		return []string{"-i", input + "mesh:" + stored}
	}
	return []string{"--split-size", "1021", "-i", input + name}
}

func (u *user) unpack(r io.Reader, err error) string {
	u.check(err)
	text, err := io.ReadAll(r)
	u.check(err)
	return string(text)
}

func TestEveryFormatIsReadInPiecesAndSaved(t *testing.T) {
	everywhere(t, func(u *user) {
		numbers, objects := numbered("%07d\n"), numbered(`{"id":%d,"note":"a,\n\"b\"\n1,c"}`+"\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("note\tid\nwide\t-1\n")
		u.check(err)
		u.ok(slices.Concat([]string{"run", formatsJob(u), "-o", "out"},
			u.input("csv=", "a.csv", "A \"title\n\nID;x;Note\r\n"+numbered("%d;;\"a,\n\"\"b\"\"\n1,c\"\r\n")),
			u.input("csv=", "b.csv.gz", gzipped(wide)),
			u.input("jsonl=", "jsonl", objects),
			u.input("lines=", "lines", numbers),
			u.input("delimited=", "delimited", numbered("%d\nx\n--")),
			u.input("keyvalues=", "keyvalues", numbered("%d=>a=>b\n")+"alone"),
			u.input("permap=", "permap", numbers),
			u.input("fixed=", "fixed", "\xff\xfebytes"+numbered("%07d")),
			u.input("own=", "own", numbered("<%07d>\n")),
			u.input("whole=", "full", numbers),
			u.input("whole=", "empty", ""),
		)...)
		u.equal(u.read("out/csv/part-*.jsonl"), objects+`{"id":-1,"note":"wide"}`+"\n")
		u.equal(u.unpack(zstd.NewReader(strings.NewReader(u.read("out/jsonl/part-*.jsonl.zst")))), objects)
		u.equal(u.unpack(gzip.NewReader(strings.NewReader(u.read("out/lines/part-*.gz")))), numbers)
		u.equal(u.read("out/delimited/part-*"), numbered("%d\nx\n"))
		u.equal(u.read("out/keyvalues/part-*"), numbered("%d\ta=>b\n")+"alone\t\n")
		u.equal(u.read("out/permap/part-00001")+"|"+u.read("out/permap/part-00002"), numbers[8*70:8*140]+"|"+numbers[8*140:])
		u.equal(u.read("out/fixed/part-*"), "\xff\xfebytes\n"+numbers)
		u.equal(strings.ReplaceAll(u.read("out/own/part-*.list"), ")(", ""), "("+numbers+")")
		u.equal(u.read("out/whole/part-*"), "full\t1600\nempty\t0\n")
	})
}

func TestBadRecordsAreNamedAndCanBeSkipped(t *testing.T) {
	everywhere(t, func(u *user) {
		rows, objects := numbered("%d,\"a\nb\"\n"), numbered(`{"id":%d,"note":""}`+"\n")
		for i, c := range []struct{ format, suffix, content, says, skipped string }{
			{"csv", "", "id,note\n" + rows + "x,y\n" + rows, `line 402 (byte 1898): column "id": "x" is not a whole number`, "id,note\n" + rows + rows},
			{"csv", "", "id,note\n" + rows + "1,5\" disk\n" + rows, `line 402 (byte 1898): cell 2, "5\" disk", has a quote`, ""},
			{"csv", "", "id,remark\n" + rows, `line 1 (byte 0): no column is named "note"`, ""},
			{"csv", ".gz", gzipped("id,note\n" + rows)[:200], "the gzip data is cut short", ""},
			{"jsonl", "", objects + "{\n", "byte 4090", objects},
			{"fixed", "", "1234567abc", "byte 7: the last record has only 3 of its 7 bytes", "1234567\n"},
			{"own", "", "<><a>", "an empty record", "a\n"},
			{"own", "", gzipped("<a>"), "it holds gzip data", ""},
		} {
			name := fmt.Sprint("bad", i, c.suffix)
			run := slices.Concat([]string{"run", formatsJob(u), "-p", "only=" + c.format}, u.input("", name, c.content))
			u.exits(u.start(run...), 1, name, c.says)
			if run = append(run, "--skip-bad", "1"); c.skipped != "" {
				u.equal(u.ok(run...), c.skipped)
			} else {
				u.fails(1, c.says, run...)
			}
		}
	})
}
