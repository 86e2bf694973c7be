package shuffle

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/plan"
)

// FuzzDamagedFile overwrites and cuts a file. It must then be read as it was
// written or be blamed, and so must a slice of it.
func FuzzDamagedFile(f *testing.F) {
	f.Add("a b c", true, uint16(0), []byte{}, uint16(0))
	f.Add(strings.Repeat("long", 200)+" b", true, uint16(12), []byte{0xff, 0xff}, uint16(0))
	f.Add("a b c d", false, uint16(30), make([]byte, 28), uint16(0))
	f.Add("a", false, uint16(0), []byte{}, uint16(5))
	f.Fuzz(func(t *testing.T, keys string, compress bool, at uint16, patch []byte, cut uint16) {
		var items []item
		for i, key := range strings.Split(keys, " ") {
			items = append(items, item{bucket: i % buckets, order: i, key: key})
		}
		source, _ := write(t, compress, items...)
		want, err := read(all, source)
		if must(t, err); len(want) != len(items) {
			t.Fatalf("read %d of %d records", len(want), len(items))
		}
		content, err := os.ReadFile(source.Path)
		must(t, err)
		copy(content[int(at)%len(content):], patch)
		must(t, os.WriteFile(source.Path, content[:len(content)-int(cut)%len(content)], 0o600))

		check := func(source plan.Source) {
			got, err := read(all, source)
			if _, blamed := errors.AsType[*engine.SourceError](err); !blamed && (err != nil || !slices.Equal(got, want)) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		check(source)
		slice, err := OpenSlice(source.Path, all)
		if err != nil {
			return
		}
		defer slice.Close()
		var copied strings.Builder
		if _, err := slice.WriteTo(&copied); err == nil {
			source.Path = filepath.Join(t.TempDir(), "slice")
			must(t, os.WriteFile(source.Path, []byte(copied.String()), 0o600))
			check(source)
		}
	})
}

// FuzzSegment gets behind the checksums: any bytes go into a segment, and only
// as many well-formed records as were stated may come out.
func FuzzSegment(f *testing.F) {
	f.Add([]byte("\x01k\x01v"), uint8(1), false)
	f.Add([]byte("\x01k\x01v"), uint8(2), false)
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), uint8(1), false)
	f.Add(make([]byte, 400), uint8(200), true)
	f.Fuzz(func(t *testing.T, data []byte, count uint8, compress bool) {
		if len(data) == 0 || count == 0 {
			t.Skip("nobody writes an empty segment")
		}
		var w Writer
		path := filepath.Join(t.TempDir(), "shuffle")
		must(t, w.Create(path, buckets, compress))
		must(t, w.Append(1, 0, data, int(count)))
		summary, err := w.Finish()
		must(t, err)
		keys, err := read(all, plan.Source{Path: path, Digest: summary.Digest})
		if valid := record.Count(data) == int(count); valid != (err == nil) || valid && len(keys) != int(count) {
			t.Fatalf("%d records were stated, and reading gave %d and %v", count, len(keys), err)
		}
	})
}
