package lines

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/mrmesh/mrnode/internal/plan"
)

type line struct {
	offset int64
	text   string
}

// input is a file that remembers which of its bytes were asked for.
type input struct {
	name, content, delimiter string
	trickle                  bool
	from, to                 int64
}

func (in *input) open(offset, length int64) (io.ReadCloser, error) {
	in.from, in.to = min(in.from, offset), max(in.to, offset+length)
	var r io.Reader = strings.NewReader(in.content[offset : offset+length])
	if in.trickle {
		r = iotest.DataErrReader(iotest.OneByteReader(r))
	}
	return io.NopCloser(r), nil
}

func (in *input) readSplit(r *Reader, split plan.Split, limit int64) (lines []line, err error) {
	split.Path, split.FileSize = in.name, int64(len(in.content))
	in.from, in.to = split.Offset, split.Offset
	r.Start(split, in.open, limit)
	defer r.Close()
	for offset, text, ok := r.Next(); ok; offset, text, ok = r.Next() {
		lines = append(lines, line{offset, text})
	}
	return lines, r.Err()
}

func (in *input) read(splitSize int) (all []line, err error) {
	r := NewReader(in.delimiter)
	for offset := 0; offset == 0 || offset < len(in.content); offset += splitSize {
		lines, err := in.readSplit(r, plan.Split{Offset: int64(offset), Length: int64(min(splitSize, len(in.content)-offset))}, 0)
		if all = append(all, lines...); err != nil {
			return all, err
		}
	}
	return all, nil
}

const whole = 1 << 30

func naiveLines(content, delimiter string) (lines []line) {
	terminators := []string{"\r\n", "\r", "\n"}
	if delimiter != "" {
		terminators = []string{delimiter}
	}
	start := 0
	for at := 0; at < len(content); at++ {
		if i := slices.IndexFunc(terminators, func(t string) bool { return strings.HasPrefix(content[at:], t) }); i >= 0 {
			lines = append(lines, line{int64(start), content[start:at]})
			start = at + len(terminators[i])
			at = start - 1
		}
	}
	if start < len(content) && content != utf8BOM {
		lines = append(lines, line{int64(start), content[start:]})
	}
	if len(lines) > 0 {
		lines[0].text = strings.TrimPrefix(lines[0].text, utf8BOM)
	}
	return lines
}

func (in *input) expect(t *testing.T, splitSize int, want []line) {
	t.Helper()
	if got, err := in.read(splitSize); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%.80q by %q in splits of %d: got %.40v, %v; want %.40v", in.content, in.delimiter, splitSize, got, err, want)
	}
}

func TestTerminatorsAtEverySplitSize(t *testing.T) {
	in := input{content: "a\r\nb\rc\n\nd"}
	for size := range len(in.content) {
		in.expect(t, size+1, []line{{0, "a"}, {3, "b"}, {5, "c"}, {7, ""}, {8, "d"}})
	}
}

func TestRandomFilesAgreeWithNaiveReader(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"\n", "\r", "\r\n", "a", "b", "ab", "abc", utf8BOM}
	for range 1500 {
		in := input{delimiter: []string{"", "", "a", "ab", "abc", "\r\n", "aa"}[r.IntN(7)], trickle: r.IntN(2) == 0}
		for range r.IntN(20) {
			in.content += pieces[r.IntN(len(pieces))]
		}
		want := naiveLines(in.content, in.delimiter)
		in.expect(t, whole, want)
		if (plan.Config{Delimiter: in.delimiter}).SplitsFiles() {
			in.expect(t, 1+r.IntN(9), want)
		}
	}
}

func TestRecordsAcrossChunks(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r", "<>"} {
		for _, length := range []int{chunkSize - 2, chunkSize - 1, chunkSize, 1 << 20} {
			in := input{content: strings.Repeat("x", length) + end + "y" + end, delimiter: strings.Trim(end, "\r\n")}
			want := []line{{0, in.content[:length]}, {int64(length + len(end)), "y"}}
			in.expect(t, whole, want)
			in.expect(t, 100_000, want)
		}
	}
}

func TestRecordLimit(t *testing.T) {
	in := input{content: "a\n" + strings.Repeat("x", plan.MaxRecord+1) + "\n"}
	if got, err := in.read(whole); len(got) != 1 || err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("past the limit: %d records, %v", len(got), err)
	}
	in.content = in.content[3:]
	if got, err := in.read(whole); len(got) != 1 || err != nil {
		t.Errorf("at the limit: %d records, %v", len(got), err)
	}
}

func TestReadsOutsideTheSplitOnlyWhenItMust(t *testing.T) {
	for _, test := range []struct {
		split    plan.Split
		from, to int64
	}{
		{plan.Split{Length: 3}, 0, 3},
		{plan.Split{Offset: 3, Length: 3, AtRecord: true}, 3, 6},
		{plan.Split{Offset: 3, Length: 4}, 2, 7},
		{plan.Split{Offset: 8, Length: 4}, 7, 12},
		{plan.Split{Offset: 7, Length: 1, AtRecord: true}, 7, 8 + firstPiece},
	} {
		in := input{content: "ab\ncd\r\n0123456789\n" + strings.Repeat("x", 1<<16)}
		if _, err := in.readSplit(NewReader(""), test.split, 0); err != nil || in.from != test.from || in.to != test.to {
			t.Errorf("%+v: read [%d, %d), %v; want [%d, %d)", test.split, in.from, in.to, err, test.from, test.to)
		}
	}
}

func TestShrunkenFileFails(t *testing.T) {
	r := NewReader("")
	r.Start(plan.Split{FileSize: 9, Length: 9}, func(int64, int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("a")), nil
	}, 0)
	if _, _, ok := r.Next(); ok || r.Err() == nil {
		t.Errorf("got a record: %v, and error %v", ok, r.Err())
	}
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = io.WriteString(w, text) // a buffer takes all
	_ = w.Close()
	return buf.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil) // fails only for bad options
	return string(w.EncodeAll([]byte(text), nil))
}

func unhex(digits string) string {
	b, _ := hex.DecodeString(digits) // constants
	return string(b)
}

// members holds "a\n" and "b\n", compressed one by one.
var members = map[string][2]string{
	"f.gz":  {gzipped("a\n"), gzipped("b\n")},
	"f.zst": {zstded("a\n"), zstded("b\n")},
	"f.bz2": {
		unhex("425a6839314159265359633ed6e2000000c100001020002000210082b177245385090633ed6e20"),
		unhex("425a683931415926535911d58931000000c100001010002000210082b17724538509011d589310"),
	},
}

func TestEveryMemberIsReadAndEveryCutFails(t *testing.T) {
	for name, parts := range members {
		content := parts[0] + parts[1]
		(&input{name: name, content: content}).expect(t, whole, []line{{0, "a"}, {2, "b"}})
		for size := range len(content) {
			if _, err := (&input{name: name, content: content[:size]}).read(whole); err == nil && size != len(parts[0]) {
				t.Errorf("%s cut to %d of %d bytes passes", name, size, len(content))
			}
		}
	}
}

// The bubble fails the test if a goroutine outlives it.
func TestLargeCompressedFiles(t *testing.T) { synctest.Test(t, readLargeCompressedFiles) }

func readLargeCompressedFiles(t *testing.T) {
	var text strings.Builder
	for r := rand.New(rand.NewPCG(1, 1)); text.Len() < 2*piecesAhead*chunkSize; {
		fmt.Fprintln(&text, r.Uint64())
	}
	r, want := NewReader(""), strings.Count(text.String(), "\n")
	for _, in := range []input{{name: "f.gz", content: gzipped(text.String())}, {name: "f.zst", content: zstded(text.String())}} {
		split := plan.Split{Path: in.name, Length: int64(len(in.content)), FileSize: int64(len(in.content))}
		r.Start(split, in.open, 0) // and left unread
		got, err := in.readSplit(r, split, 0)
		wrong := slices.IndexFunc(got, func(l line) bool { return !strings.HasPrefix(text.String()[l.offset:], l.text+"\n") })
		if err != nil || len(got) != want || wrong >= 0 {
			t.Errorf("%s: %d of %d lines, the first wrong one at %d, %v", in.name, len(got), want, wrong, err)
		}
		r.Start(split, in.open, 0)
		synctest.Wait() // until it has read as far ahead as it may
		r.Close()
		in.content = in.content[:len(in.content)-10]
		if _, err := in.read(whole); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s, cut: %v", in.name, err)
		}
	}
}

func TestNameAndContentMustAgree(t *testing.T) {
	for name, parts := range members {
		for _, in := range []input{
			{name: "f.txt", content: parts[0]},
			{name: "f.gz", content: gzipped(parts[0])},
			{name: name, content: "plain text, and enough of it\n"},
			{name: name, content: parts[0] + "and then plain text\n"},
		} {
			if got, err := in.read(whole); err == nil {
				t.Errorf("%q as %s gives %v", in.content, in.name, got)
			}
		}
	}
}

func TestUTF16(t *testing.T) {
	const little, big = "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\r\x00\n\x00b"
	for _, in := range []input{{content: little}, {content: big, trickle: true}, {name: "f.gz", content: gzipped(little)}} {
		in.expect(t, whole, []line{{0, "é"}, {4, "b"}})
	}
}

func TestLimitCountsDecodedBytes(t *testing.T) {
	in := input{name: "f.gz", content: gzipped(strings.Repeat("123456789\n", 100_000))}
	if got, err := in.readSplit(NewReader(""), plan.Split{Length: int64(len(in.content))}, 95); len(got) != 10 || err != nil {
		t.Errorf("got %d records, %v", len(got), err)
	}
}

func TestLimitCountsFromTheFirstRecord(t *testing.T) {
	in := input{content: strings.Repeat("x", 5000) + "\n" + strings.Repeat("123456789\n", 100_000)}
	got, err := in.readSplit(NewReader(""), plan.Split{Offset: 10, Length: 900_000}, 95)
	if len(got) != 10 || err != nil || in.to > 10_000 {
		t.Errorf("got %d records from the bytes up to %d, %v", len(got), in.to, err)
	}
}

func TestHadoopFiles(t *testing.T) {
	dir := os.Getenv("MRNODE_TESTDATA")
	if dir == "" {
		t.Skip("MRNODE_TESTDATA does not name a folder with Hadoop's line reader test files")
	}
	for name, records := range map[string]int{
		"blockEndingInCR.txt.bz2": 41052, "blockEndingInCRThenLF.txt.bz2": 41052,
		"recordSpanningMultipleSplits.txt": 4, "recordSpanningMultipleSplits.txt.bz2": 4, "testBOM.txt": 2,
	} {
		content, err := os.ReadFile(filepath.Join(dir, "hadoop", name))
		if err != nil {
			t.Fatal(err)
		}
		in := input{name: name, content: string(content)}
		got, err := in.read(whole)
		if err != nil || len(got) != records || records == 2 && got[0].text != got[1].text {
			t.Fatalf("%s: %d records, %v; want %d", name, len(got), err, records)
		}
		if !plan.MustReadWhole(name, content) {
			for _, size := range []int{1, 10, 1000} {
				t.Run(fmt.Sprint(name, size), func(t *testing.T) { in.expect(t, size, got) })
			}
		}
	}
}
