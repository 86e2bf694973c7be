package disk

import (
	"sync"

	"github.com/mrmesh/mrnode/internal/base/memory"
)

const (
	// uncachedChunk is a multiple of any disk's block.
	uncachedChunk  = 2 << 20
	uncachedChunks = 3
)

var uncachedSpaces = sync.Pool{New: func() any { return new(memory.Workspace) }}

// Uncached writes a file past the page cache, which for a sort costs more to
// fill than the sorting does. The disk works on one chunk while the next is
// filled. The start and the end are written as usual, and so all of a small file.
type Uncached struct {
	file *File
	head int // bytes of the first chunk so far

	space   *memory.Workspace
	chunks  []byte
	filling []byte
	sent    int
	writes  [uncachedChunks]*chunkWrite // the latest of each chunk
}

// Uncached returns the writer that takes the place of f.
func (f *File) Uncached() *Uncached { return &Uncached{file: f} }

type chunkWrite struct {
	done chan struct{}
	err  error
}

func (w *chunkWrite) wait() error {
	if w == nil {
		return nil
	}
	<-w.done
	return w.err
}

// Write appends p.
func (u *Uncached) Write(p []byte) (n int, err error) {
	if u.head < uncachedChunk {
		n, err = u.file.Write(p[:min(len(p), uncachedChunk-u.head)])
		u.head += n
	}
	for n < len(p) && err == nil {
		if len(u.filling) == cap(u.filling) {
			err = u.nextChunk()
			continue
		}
		size := min(len(p)-n, cap(u.filling)-len(u.filling))
		u.filling = append(u.filling, p[n:n+size]...)
		n += size
	}
	return n, err
}

// nextChunk sends the full chunk on its way, and waits until another is free.
func (u *Uncached) nextChunk() (err error) {
	if u.chunks != nil {
		u.send()
	} else {
		u.space = uncachedSpaces.Get().(*memory.Workspace)
		if u.chunks, err = u.space.Bytes(uncachedChunks * uncachedChunk); err != nil {
			return err
		}
		bypassCache(u.file.file, true)
	}
	next := u.sent % uncachedChunks
	u.filling = u.chunks[next*uncachedChunk:][:0:uncachedChunk]
	return u.writes[next].wait()
}

func (u *Uncached) send() {
	chunk, before, write := u.filling, u.latest(), &chunkWrite{done: make(chan struct{})}
	u.writes[u.sent%uncachedChunks] = write
	u.sent++
	go func() {
		_ = before.wait() // the file repeats its first failure
		_, write.err = u.file.Write(chunk)
		close(write.done)
	}()
}

func (u *Uncached) latest() *chunkWrite {
	return u.writes[(u.sent+uncachedChunks-1)%uncachedChunks]
}

// Close writes the rest, syncs the file and closes it.
func (u *Uncached) Close() error {
	if u.chunks != nil {
		// Closing the file reports any write that failed.
		_ = u.latest().wait()
		bypassCache(u.file.file, false)
		_, _ = u.file.Write(u.filling)
		uncachedSpaces.Put(u.space)
		u.space, u.chunks, u.filling = nil, nil, nil
	}
	return u.file.Close()
}
