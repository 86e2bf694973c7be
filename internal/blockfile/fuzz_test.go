package blockfile

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// FuzzReader checks that any file is either refused as damaged, or is exactly
// what a Writer makes of the data that it gives.
func FuzzReader(f *testing.F) {
	for _, size := range []int{0, 1, 100, chunkSize + 1} {
		path, _ := writeBlock(f, rand.New(rand.NewPCG(1, 1)), size)
		stored := must(os.ReadFile(path))
		f.Add(stored, uint32(size/2))
		f.Add(stored[:len(stored)-1], uint32(0))
	}
	f.Fuzz(func(t *testing.T, stored []byte, offset uint32) {
		path := filepath.Join(t.TempDir(), "block")
		if err := os.WriteFile(path, stored, 0o600); err != nil {
			t.Fatal(err)
		}
		data, err := readInTwo(path, int64(offset))
		if err != nil {
			if wire.KindOf(err) != wire.Corrupt {
				t.Fatalf("it is refused with %v", err)
			}
			return
		}
		again := must(Create(path + "-again"))
		must(again.Write(data))
		if err := again.Close(); err != nil || !bytes.Equal(must(os.ReadFile(path+"-again")), stored) {
			t.Fatalf("a file that no writer makes gave %d bytes (%v)", len(data), err)
		}
	})
}

func readInTwo(path string, cut int64) ([]byte, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	cut %= r.Size() + 1
	return io.ReadAll(io.MultiReader(r.Range(0, cut), r.Range(cut, r.Size()-cut)))
}
