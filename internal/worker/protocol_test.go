package worker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/plan"
)

func frame(kind frameKind, payload []byte) []byte {
	var sent bytes.Buffer
	_ = newLink(&sent).sendBytes(kind, payload) // a buffer takes all
	return sent.Bytes()
}

func linkFrom(received []byte) *link {
	return &link{in: bufio.NewReader(bytes.NewReader(received)), out: io.Discard}
}

// FuzzWhatAWorkerSends holds that a job, which can write anything to its socket,
// cannot crash or hang its node.
func FuzzWhatAWorkerSends(f *testing.F) {
	reply := frame(replyFrame, wire.Marshal(Reply{Result: plan.Result{Sent: 3, Heaviest: []plan.HeavyKey{{Key: "k", Records: 2}}}}))
	f.Add(reply)
	f.Add(slices.Concat(frame(progressFrame, []byte("\x01\x00\x00\x00\x00\x00\x00\x00busy")), frame(readFrame, wire.Marshal(Range{Length: 9})), reply))
	f.Add(frame(progressFrame, []byte{1}))
	f.Add(frame(progressFrame, make([]byte, readSize+plan.MaxStatus+1)))
	f.Add([]byte{byte(replyFrame), 0xff, 0xff, 0xff, 0x3f})
	f.Fuzz(func(t *testing.T, sent []byte) {
		host := Host{
			Read: func(context.Context, Range, io.Writer) error { return errors.New("no such block") },
			SetStatus: func(text string) {
				if len(text) > plan.MaxStatus {
					t.Errorf("a status of %d bytes got through", len(text))
				}
			},
		}
		err := (&Process{link: linkFrom(sent)}).converse(t.Context(), request{}, host, new(atomic.Int64), new(Reply))
		if err == nil && !bytes.Contains(sent, []byte{byte(replyFrame)}) {
			t.Error("the attempt ended without a reply")
		}
	})
}

// FuzzBlockData holds that a worker reads the bytes that its parent sent, however
// they are framed, and never takes a broken link for their end.
func FuzzBlockData(f *testing.F) {
	f.Add([]byte("some bytes of a block"), uint8(4), uint16(0))
	f.Add([]byte("some bytes of a block"), uint8(4), uint16(6))
	f.Add([]byte("some bytes of a block"), uint8(200), uint16(12))
	f.Add([]byte{}, uint8(0), uint16(1))
	f.Fuzz(func(t *testing.T, data []byte, frameSize uint8, cut uint16) {
		var sent []byte
		for piece := range slices.Chunk(data, int(frameSize)+1) {
			sent = append(sent, frame(dataFrame, piece)...)
		}
		sent = append(sent, frame(dataEndFrame, wire.Marshal(wire.Flatten(nil)))...)
		got, err := io.ReadAll(&remoteRange{parent: linkFrom(sent[:max(len(sent)-int(cut), 0)])})
		if !bytes.HasPrefix(data, got) || (err == nil) != (cut == 0) || err == nil && len(got) < len(data) {
			t.Errorf("with %d bytes cut off, got %d of %d bytes and %v", cut, len(got), len(data), err)
		}
	})
}

func TestARequestOfAnotherVersionIsRefusedWhateverItsShape(t *testing.T) {
	sent := wire.Marshal(struct{ Version, Run, Added int }{protocolVersion + 1, 2, 3})
	parent := linkFrom(frame(requestFrame, sent))
	req, err := nextRequest(parent)
	want := fmt.Sprintf("protocol %d, not %d", protocolVersion, protocolVersion+1)
	if reply := answer(parent, nil, req, new(news)); err != nil || reply.Refusal == nil || !strings.Contains(reply.Message, want) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestOnlyNewBytesOfASplitAreProgress(t *testing.T) {
	var reports []int64
	o := &odometer{
		splits: []plan.Split{{Offset: 100, Length: 50}, {Length: 7}, {Length: 30}},
		report: func(bytes int64) { reports = append(reports, bytes) },
		input: func(_ int, _, length int64) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(strings.Repeat("x", int(length)))), nil
		},
	}
	// A header, the split, the rest of its last record, a recount, and a later split.
	for _, read := range [][3]int64{{0, 0, 10}, {0, 99, 21}, {0, 120, 60}, {0, 0, 100}, {2, 0, 30}} {
		r, _ := o.open(int(read[0]), read[1], read[2])
		_, _ = io.Copy(io.Discard, r)
	}
	if want := []int64{20, 50, 87}; !slices.Equal(reports, want) {
		t.Errorf("got %v, want %v", reports, want)
	}
}
