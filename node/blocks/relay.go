package blocks

import (
	"io"
	"sync"

	"github.com/mrmesh/mrnode/internal/blockfile"
)

const (
	chunkSize = 256 << 10
	// maxLag is how many chunks may wait in memory for the next node.
	maxLag = 32
)

type chunk = [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// relay passes a block on while it arrives. If the next node falls behind, it
// gets the rest from the stored file. Receiving must never wait for it: streams
// share their connection's window, so a ring of waiting nodes would deadlock.
type relay struct {
	path string
	size int64

	queue    chan filled
	queueing bool // only the receiver uses it

	ready chan struct{} // closed once file or err is set
	file  *blockfile.Reader
	err   error

	opened bool // only the forwarder uses it
}

type filled struct {
	buffer *chunk
	unread []byte
}

// newRelay returns a relay for the block that will be stored at path. One that
// is not wanted keeps nothing in memory.
func newRelay(path string, size int64, wanted bool) *relay {
	r := &relay{path: path, size: size, queue: make(chan filled, maxLag), queueing: true, ready: make(chan struct{})}
	if !wanted {
		r.stopQueueing()
	}
	return r
}

// offer takes over a buffer that holds the block's next n bytes.
func (r *relay) offer(buffer *chunk, n int) {
	if r.queueing && len(r.queue) < maxLag {
		r.queue <- filled{buffer, buffer[:n]}
		return
	}
	r.stopQueueing()
	chunks.Put(buffer)
}

func (r *relay) stopQueueing() {
	if r.queueing {
		r.queueing = false
		close(r.queue)
	}
}

// stored says how storing the block ended.
func (r *relay) stored(err error) {
	r.stopQueueing()
	if r.err = err; err == nil {
		r.file, r.err = blockfile.Open(r.path)
	}
	close(r.ready)
}

func (r *relay) close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// open returns a reader of the whole block. Only the first can use the queue.
func (r *relay) open() io.Reader {
	reader := &relayReader{relay: r, fromQueue: !r.opened}
	r.opened = true
	return reader
}

type relayReader struct {
	*relay
	fromQueue bool
	current   filled
	offset    int64
	rest      io.Reader
}

func (r *relayReader) Read(p []byte) (int, error) {
	if r.offset == r.size {
		return 0, io.EOF
	}
	if r.fromQueue && len(r.current.unread) == 0 {
		r.current, r.fromQueue = <-r.queue
	}
	if !r.fromQueue {
		return r.readStored(p)
	}
	n := copy(p, r.current.unread)
	r.offset += int64(n)
	if r.current.unread = r.current.unread[n:]; len(r.current.unread) == 0 {
		chunks.Put(r.current.buffer)
	}
	return n, nil
}

func (r *relayReader) readStored(p []byte) (int, error) {
	if r.rest == nil {
		if <-r.ready; r.err != nil {
			return 0, r.err
		}
		r.rest = r.file.Range(r.offset, r.size-r.offset)
	}
	return r.rest.Read(p)
}
