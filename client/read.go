package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// A read keeps readAhead segments in memory. Each is fetched whole, so that a
// slow writer never leaves a stream unread.
const (
	segmentSize = 4 << 20
	readAhead   = 8
)

// located is files, and all that is needed to read them.
type located struct {
	files  []catalog.File
	blocks []catalog.Block
	nodes  []catalog.Node
}

// segment is a range of a block. It may span small files, of which path is the first.
type segment struct {
	path           string
	block          *catalog.Block
	offset, length int64
}

func (l located) segments() ([]segment, error) {
	blocks := make(map[catalog.BlockID]*catalog.Block, len(l.blocks))
	for i, block := range l.blocks {
		blocks[block.ID] = &l.blocks[i]
	}
	var segments []segment
	for _, file := range l.files {
		for _, extent := range file.Extents {
			block, ok := blocks[extent.Block]
			if !ok {
				return nil, wire.Errorf(wire.NotFound, "%s: its data is no longer in the mesh", file.Path)
			}
			for done := int64(0); done < extent.Length; done += segmentSize {
				segments = appendSegment(segments, segment{file.Path, block, extent.Offset + done, min(segmentSize, extent.Length-done)})
			}
		}
	}
	return segments, nil
}

func appendSegment(segments []segment, next segment) []segment {
	if len(segments) > 0 {
		last := &segments[len(segments)-1]
		if last.block == next.block && last.offset+last.length == next.offset && last.length+next.length <= segmentSize {
			last.length += next.length
			return segments
		}
	}
	return append(segments, next)
}

// stream writes the files to w, one after another.
func (c *Client) stream(ctx context.Context, source located, w io.Writer) error {
	segments, err := source.segments()
	if err != nil {
		return err
	}
	c.peers.learn(source.nodes)
	var fetching sync.WaitGroup
	defer fetching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var buffers [readAhead]bytes.Buffer
	var results [readAhead]chan error
	fetch := func(i int) {
		if i >= len(segments) {
			return
		}
		s, buffer, result := segments[i], &buffers[i%readAhead], make(chan error, 1)
		results[i%readAhead] = result
		fetching.Go(func() {
			buffer.Grow(int(s.length))
			result <- c.copier.Read(ctx, *s.block, source.nodes, s.offset, s.length, buffer)
		})
	}
	for i := range readAhead {
		fetch(i)
	}
	for i, s := range segments {
		if err := <-results[i%readAhead]; err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		if _, err := buffers[i%readAhead].WriteTo(w); err != nil {
			return err
		}
		fetch(i + readAhead)
	}
	return nil
}
