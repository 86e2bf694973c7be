package client

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

const chunkSize = 256 << 10

type chunk = [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// blockBuffer holds a block until it is stored, since a node that fails may
// make it necessary to send it again. Writes wait for room in the budget.
type blockBuffer struct {
	ctx    context.Context
	budget *semaphore.Weighted
	chunks net.Buffers
	size   int64
}

func (b *blockBuffer) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if b.size%chunkSize == 0 {
			if b.budget.Acquire(b.ctx, chunkSize) != nil {
				return n, context.Cause(b.ctx)
			}
			b.chunks = append(b.chunks, chunks.Get().(*chunk)[:0])
		}
		last := &b.chunks[len(b.chunks)-1]
		take := min(len(p)-n, chunkSize-len(*last))
		*last = append(*last, p[n:n+take]...)
		n, b.size = n+take, b.size+int64(take)
	}
	return n, nil
}

func (b *blockBuffer) reader() io.Reader { return new(slices.Clone(b.chunks)) }

func (b *blockBuffer) release() {
	for _, data := range b.chunks {
		chunks.Put((*chunk)(data[:chunkSize]))
	}
	b.budget.Release(int64(len(b.chunks)) * chunkSize)
	b.chunks = nil
}
