package disk

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestUncachedFileHoldsWhatWasWritten(t *testing.T) {
	data := make([]byte, (uncachedChunks+3)*uncachedChunk+77)
	source := rand.NewChaCha8([32]byte{})
	_, _ = source.Read(data)
	random := rand.New(source)
	for _, size := range []int{0, 5, uncachedChunk, uncachedChunk + 1, 2 * uncachedChunk, 3 * uncachedChunk, len(data)} {
		path := filepath.Join(t.TempDir(), "part")
		file, err := Create(path)
		if err != nil {
			t.Fatal(err)
		}
		part := file.Uncached()
		for rest := data[:size]; len(rest) > 0; {
			piece := rest[:min(len(rest), random.IntN(1<<random.IntN(24)))]
			if n, err := part.Write(piece); n != len(piece) || err != nil {
				t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
			}
			rest = rest[len(piece):]
		}
		if err := part.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, data[:size]) {
			t.Errorf("a part of %d bytes reads back as %d other bytes: %v", size, len(got), err)
		}
	}
}
