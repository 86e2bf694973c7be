package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/plan"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type item struct {
	bucket, order int
	key           string
}

const buckets = 3

var all = plan.Range{To: buckets}

func write(t *testing.T, compress bool, items ...item) (plan.Source, Summary) {
	t.Helper()
	var w Writer
	path := filepath.Join(t.TempDir(), "shuffle")
	must(t, w.Create(path, buckets, compress))
	for _, it := range items {
		framed := make([]byte, record.Size(len(it.key), 0))
		record.Put(framed, []byte(it.key), nil)
		must(t, w.Append(it.bucket, it.order, framed, 1))
	}
	summary, err := w.Finish()
	must(t, err)
	return plan.Source{Path: path, Digest: summary.Digest}, summary
}

func read(buckets plan.Range, sources ...plan.Source) (keys []string, err error) {
	r, err := NewReader(sources, buckets)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for bucket := buckets.From; bucket < buckets.To; bucket++ {
		segments, err := r.Segments(bucket)
		if err != nil {
			return nil, err
		}
		for i := range segments {
			data := make([]byte, segments[i].Size())
			if err := r.Read(data, &segments[i]); err != nil {
				return nil, err
			}
			for len(data) > 0 {
				var key []byte
				key, _, data = record.Next(data)
				keys = append(keys, string(key))
			}
		}
	}
	return keys, nil
}

func TestAnyDamageBlamesTheSource(t *testing.T) {
	good, _ := write(t, false)
	source, _ := write(t, true, item{0, 0, "a"}, item{2, 0, strings.Repeat("b", 1000)}, item{0, 1, "c"})
	content, err := os.ReadFile(source.Path)
	must(t, err)
	expectBlame := func(what string, content []byte, source plan.Source, buckets plan.Range) {
		must(t, os.WriteFile(source.Path, content, 0o600))
		keys, err := read(buckets, good, source)
		if blamed, ok := errors.AsType[*engine.SourceError](err); !ok || blamed.Source != 1 {
			t.Fatalf("%s: got %q, %v", what, keys, err)
		}
	}
	stated := source
	stated.Length = int64(len(content))
	for at := range content {
		expectBlame(fmt.Sprint("cut to ", at), content[:at], source, all)
		expectBlame(fmt.Sprint("cut below its stated length to ", at), content[:at], stated, all)
		flipped := bytes.Clone(content)
		flipped[at] ^= 1 << (at % 8)
		expectBlame(fmt.Sprint("bit flipped in byte ", at), flipped, source, all)
	}
	expectBlame("another attempt's file", content, plan.Source{Path: source.Path, Digest: source.Digest + 1}, all)
	expectBlame("a slice of other buckets", sliceOf(t, source, plan.Range{To: 2}).Bytes(), source, all)
}

func TestWrongRecordCountIsNoticed(t *testing.T) {
	var w Writer
	path := filepath.Join(t.TempDir(), "shuffle")
	must(t, w.Create(path, buckets, false))
	must(t, w.Append(0, 0, []byte{0, 0}, 2))
	summary, err := w.Finish()
	must(t, err)
	if _, err := read(all, plan.Source{Path: path, Digest: summary.Digest}); err == nil {
		t.Error("one record passed for two")
	}
}

// recorder remembers the sizes of writes.
type recorder struct {
	bytes.Buffer
	sizes []int
}

func (r *recorder) Write(p []byte) (int, error) {
	r.sizes = append(r.sizes, len(p))
	return r.Buffer.Write(p)
}

func sliceOf(t *testing.T, source plan.Source, buckets plan.Range) *recorder {
	t.Helper()
	slice, err := OpenSlice(source.Path, buckets)
	must(t, err)
	defer slice.Close()
	var out recorder
	n, err := slice.WriteTo(&out)
	if must(t, err); n != slice.Size() || n != int64(out.Len()) {
		t.Fatalf("wrote %d bytes, reported %d, promised %d", out.Len(), n, slice.Size())
	}
	return &out
}

func TestSliceOfManySmallSegments(t *testing.T) {
	var items []item
	var want [buckets][]string
	for i := range 4 * windowSegments {
		items = append(items, item{i % buckets, i, fmt.Sprint("key number ", i)})
		want[i%buckets] = append(want[i%buckets], items[i].key)
	}
	source, _ := write(t, false, items...)
	some := plan.Range{From: 1, To: 3}
	out := sliceOf(t, source, some)
	if least := slices.Min(out.sizes[:len(out.sizes)-1]); least < 32<<10 {
		t.Errorf("a write had only %d bytes", least)
	}
	must(t, os.WriteFile(source.Path, slices.Concat([]byte("before"), out.Bytes(), []byte("after")), 0o600))
	source.Offset, source.Length = int64(len("before")), int64(out.Len())
	if got, err := read(some, source); err != nil || !slices.Equal(got, slices.Concat(want[1:]...)) {
		t.Errorf("got %d keys, %v", len(got), err)
	}
}

func TestManySourcesComeInOrderThroughFewFiles(t *testing.T) {
	const count = 3 * maxOpenFiles
	var sources []plan.Source
	want := make([]string, 2*count)
	for i := range count {
		want[i], want[count+i] = fmt.Sprint(i), fmt.Sprint(count+i)
		source, _ := write(t, false, item{1, i, want[i]}, item{1, count + i, want[count+i]})
		sources = append(sources, source)
	}
	slices.Reverse(sources)
	if got, err := read(all, sources...); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	r, err := NewReader(sources, all)
	must(t, err)
	defer r.Close()
	if len(r.files) > maxOpenFiles {
		t.Errorf("%d files are open", len(r.files))
	}
}

func TestCompressionStopsWhenItDoesNotPay(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for repeated, wantAbout := range map[int]float64{700: 0.3, 200: 1} {
		items := make([]item, 4000)
		for i := range items {
			key := make([]byte, 1000)
			_, _ = random.Read(key[repeated:]) // never fails
			items[i].key = string(key)
		}
		_, plain := write(t, false, items...)
		_, packed := write(t, true, items...)
		if share := float64(packed.FileSize) / float64(plain.FileSize); share < wantAbout-0.1 || share > wantAbout+0.1 {
			t.Errorf("with %d zeros in 1000 bytes, the file shrank to %.2f", repeated, share)
		}
		if plain.Digest != packed.Digest || plain.Bytes != packed.Bytes {
			t.Error("compression changed the digest or the size before compression")
		}
	}
}
