package blockfile

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeBlock(t testing.TB, random *rand.Rand, size int) (path string, data []byte) {
	data = make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	path = filepath.Join(t.TempDir(), "block")
	w := must(Create(path))
	for piece := range slices.Chunk(data, 1000+random.IntN(3*chunkSize)) {
		must(w.Write(piece))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return path, data
}

// readAll reads through a buffer of exactly the given size.
func readAll(r io.Reader, bufferSize int) ([]byte, error) {
	var got bytes.Buffer
	_, err := io.CopyBuffer(struct{ io.Writer }{&got}, r, make([]byte, bufferSize))
	return got.Bytes(), err
}

func TestUncachedBlockIsTheSameFile(t *testing.T) {
	for _, size := range []int{0, 4<<20 - int(headerSize), 11<<20 + 17} {
		cached, data := writeBlock(t, rand.New(rand.NewPCG(1, 1)), size)
		w := must(CreateUncached(cached + ".uncached"))
		must(w.Write(data))
		if err := w.Close(); err != nil || !bytes.Equal(must(os.ReadFile(cached)), must(os.ReadFile(cached+".uncached"))) {
			t.Errorf("the blocks of %d bytes differ; Close gave %v", size, err)
		}
	}
}

func TestAnyRangeReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, 4 * chunkSize, 9*chunkSize + 17} {
		path, data := writeBlock(t, random, size)
		r := must(Open(path))
		defer r.Close()
		if r.Size() != int64(size) {
			t.Fatalf("Size = %d, want %d", r.Size(), size)
		}
		for i := range 100 {
			offset, length := 0, size
			if i > 10 {
				offset = random.IntN(size + 1)
				length = random.IntN(size - offset + 1)
			}
			got, err := readAll(r.Range(int64(offset), int64(length)), 64<<random.IntN(14))
			if err != nil || !bytes.Equal(got, data[offset:offset+length]) {
				t.Fatalf("%d bytes from %d of %d: got %d bytes, %v", length, offset, size, len(got), err)
			}
		}
		for _, outside := range [][2]int64{{-1, 1}, {0, -1}, {1, int64(size)}, {1<<63 - 1, 2}} {
			if _, err := io.ReadAll(r.Range(outside[0], outside[1])); err == nil {
				t.Errorf("range %v of %d bytes was read", outside, size)
			}
		}
	}
}

func TestDamageIsNeverHandedOut(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	path, data := writeBlock(t, random, 2*chunkSize+100)
	intact := must(os.ReadFile(path))
	try := func(what string, at int, damaged []byte) {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		var got []byte
		r, err := Open(path)
		if err == nil {
			defer r.Close()
			got, err = readAll(r.Range(0, int64(len(data))), 1024<<random.IntN(9))
		}
		if wire.KindOf(err) != wire.Corrupt || !bytes.HasPrefix(data, got) {
			t.Fatalf("%s at %d: got %d bytes and %v", what, at, len(got), err)
		}
	}
	for at := range intact {
		if at < 30 || at > len(intact)-30 || at%4999 == 0 {
			flipped := slices.Clone(intact)
			flipped[at] ^= 1 << random.IntN(8)
			try("a flipped bit", at, flipped)
			try("a cut", at, intact[:at])
			try("an added byte", at, slices.Insert(slices.Clone(intact), at+1, ^intact[at]))
		}
	}
	try("zeros", 0, make([]byte, len(intact)))
}

type memoryBlock struct {
	bytes.Buffer
	closed bool
}

func (b *memoryBlock) Close() error { b.closed = true; return nil }

// naiveCut is the Cutter's rule, on a stream that is all in memory.
func naiveCut(data []byte, blockSize int) (blocks [][]byte) {
	for len(data) > 0 {
		end := min(blockSize, len(data))
		if line := bytes.LastIndexByte(data[:end], '\n') + 1; end < len(data) && line > max(0, end-maxWindow) {
			end = line
		}
		blocks, data = append(blocks, data[:end]), data[end:]
	}
	return blocks
}

func TestCutterFollowsItsRule(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for round := range 3000 {
		blockSize := 1 + random.IntN(20)
		if round < 30 {
			blockSize = maxWindow/2 + random.IntN(2*maxWindow)
		}
		data := bytes.Repeat([]byte("x"), random.IntN(5*blockSize))
		for range min(len(data), random.IntN(12)) {
			data[random.IntN(len(data))] = '\n'
		}
		var blocks []*memoryBlock
		cutter := NewCutter(int64(blockSize), func() (io.WriteCloser, error) {
			blocks = append(blocks, new(memoryBlock))
			return blocks[len(blocks)-1], nil
		})
		for piece := range slices.Chunk(data, 1+random.IntN(2*blockSize)) {
			must(cutter.Write(piece))
		}
		want := naiveCut(data, blockSize)
		if err := cutter.Close(); err != nil || len(blocks) != len(want) || len(cutter.Pieces()) != len(want) {
			t.Fatalf("round %d: %d blocks and %v, want %d", round, len(blocks), err, len(want))
		}
		for i, block := range want {
			piece := Piece{Size: int64(len(block)), EndsLine: bytes.HasSuffix(block, []byte("\n"))}
			if !bytes.Equal(blocks[i].Bytes(), block) || !blocks[i].closed || cutter.Pieces()[i] != piece {
				t.Fatalf("round %d: block %d is %+v, want %+v", round, i, cutter.Pieces()[i], piece)
			}
		}
	}
}

func TestCutterKeepsItsFirstError(t *testing.T) {
	full := errors.New("full")
	cutter := NewCutter(2, func() (io.WriteCloser, error) { return nil, full })
	if _, err := cutter.Write([]byte("abc")); !errors.Is(err, full) {
		t.Errorf("Write gave %v", err)
	}
	if err := cutter.Close(); !errors.Is(err, full) {
		t.Errorf("Close gave %v", err)
	}
	if _, err := NewCutter(0, nil).Write([]byte("a")); wire.KindOf(err) != wire.Invalid {
		t.Errorf("a block size of 0 gave %v", err)
	}
}

func BenchmarkUnalignedRead(b *testing.B) {
	path, data := writeBlock(b, rand.New(rand.NewPCG(4, 4)), 64<<20)
	r, buffer := must(Open(path)), make([]byte, 256<<10)
	defer r.Close()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		must(io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Range(1, r.Size()-1), buffer))
	}
}
