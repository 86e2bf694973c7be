package worker

import (
	"encoding/binary"
	"io"
	"sync/atomic"
	"time"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	progressInterval = 250 * time.Millisecond
	// A progressFrame starts with the bytes read, in this many.
	readSize = 8
)

// news holds what the running attempt has said of itself, until it is sent.
type news struct {
	status atomic.Pointer[string]
	read   atomic.Int64
}

func (n *news) setStatus(text string) { n.status.Store(&text) }

func (n *news) reset() {
	n.status.Store(nil)
	n.read.Store(0)
}

// report sends a frame whenever the program has got on, and does not return.
func (n *news) report(parent *link, program engine.Program) {
	var last uint64
	for range time.Tick(progressInterval) {
		var text string
		if set := n.status.Swap(nil); set != nil {
			text = (*set)[:min(len(*set), plan.MaxStatus)]
		}
		if now := program.Progress(); now != last || text != "" {
			last = now
			payload := append(binary.LittleEndian.AppendUint64(nil, uint64(n.read.Load())), text...)
			_ = parent.sendBytes(progressFrame, payload) // Serve notices a broken link
		}
	}
}

// takeProgress passes the payload of a progressFrame on.
func (h Host) takeProgress(payload *io.LimitedReader) error {
	if payload.N < readSize || payload.N > readSize+plan.MaxStatus {
		return errBroken
	}
	data := make([]byte, payload.N)
	if _, err := io.ReadFull(payload, data); err != nil {
		return err
	}
	if h.setRead(int64(binary.LittleEndian.Uint64(data))); len(data) > readSize {
		h.setStatus(string(data[readSize:]))
	}
	return nil
}

func (h Host) setRead(bytes int64) {
	if h.SetRead != nil {
		h.SetRead(bytes)
	}
}

func (h Host) setStatus(text string) {
	if h.SetStatus != nil {
		h.SetStatus(text)
	}
}

type openSplit = func(split int, offset, length int64) (io.ReadCloser, error)

// odometer tells how far into a task's splits its reading has come. Bytes that
// are read twice, or lie outside a split, do not count.
type odometer struct {
	splits []plan.Split
	input  openSplit
	report func(bytes int64)

	// before is the length of the splits before the one at index.
	index        int
	before, most int64
}

func (o *odometer) open(split int, offset, length int64) (io.ReadCloser, error) {
	for ; o.index < split; o.index++ {
		o.before += o.splits[o.index].Length
	}
	r, err := o.input(split, offset, length)
	if err != nil || split < o.index {
		return r, err
	}
	return &meteredRange{ReadCloser: r, odometer: o, at: offset - o.splits[split].Offset}, nil
}

type meteredRange struct {
	io.ReadCloser
	odometer *odometer
	// at counts from the start of the split.
	at int64
}

func (r *meteredRange) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	o := r.odometer
	r.at += int64(n)
	if reached := o.before + min(r.at, o.splits[o.index].Length); reached > o.most {
		o.most = reached
		o.report(reached)
	}
	return n, err
}
