// Package worker owns running one attempt in a process of its own: the side
// that starts, watches and stops the process, the side inside it, and the
// protocol between them.
//
// They talk over an inherited socket in frames: a kind byte, a little-endian
// 32-bit length and a payload. The parent sends one request, and the worker
// sends progress and asks for blocks until it replies. There is no frame to
// stop an attempt: the parent kills the process group.
package worker

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// protocolVersion changes when a job program built before the change would
// misunderstand a node built after it, shuffle and block formats included.
const protocolVersion = 1

// Worker runs a job's code, one call at a time.
type Worker interface {
	Describe(ctx context.Context, config plan.Config, log io.Writer) (plan.Plan, error)
	// Run never fails: a Reply says what went wrong. After any but Done the
	// worker must be closed.
	Run(ctx context.Context, order *Order, host Host) Reply
	Close()
}

// Order is an attempt with everything on this machine that it needs.
type Order struct {
	Task    plan.Task
	Windows []tracker.Window
	// LocalBlocks has the path of each input block that is on this machine.
	LocalBlocks map[catalog.BlockID]string
	Side        map[string][]engine.SideFile
	ShufflePath string
	ScratchDir  string
	// The task's part goes into blocks in BlockDir, named by BlockPath, or into
	// the plain file PartPath, which the parent must sync unless it is Transient.
	BlockDir  string
	PartPath  string
	Transient bool
	// ReadBack says that the part is about to be read, and so should stay in the page cache.
	ReadBack bool
	// Profile asks for Reply.Profile.
	Profile bool
}

// Host is the parent's side of a Run.
type Host struct {
	// Read copies a range of input from wherever it is.
	Read func(ctx context.Context, want Range, w io.Writer) error
	// Log takes the worker's stdout and stderr.
	Log io.Writer
	// Timeout is how long the attempt may go without progress.
	Timeout time.Duration
	// SetStatus takes what the attempt says of itself, and SetRead how many bytes
	// of its input it has got through. Either may be nil.
	SetStatus func(string)
	SetRead   func(bytes int64)
}

// Reply is how a request ended.
type Reply struct {
	Cause   tracker.Cause
	Message string
	// Source is the index of the source that is gone.
	Source int
	Result plan.Result
	// Pieces describes the blocks of the part.
	Pieces []blockfile.Piece
	// Profile is the attempt's CPU profile, as package runtime/pprof writes it.
	Profile []byte

	Plan    plan.Plan
	Refusal *wire.Error
}

type request struct {
	Version  int
	Describe *plan.Config
	Run      *Order
}

// Range is input that a worker asks its parent for: of Block or, if that is
// zero, of the object that the task's Split lies in.
type Range struct {
	Block          catalog.BlockID
	Split          int
	Offset, Length int64
}

type frameKind byte

const (
	requestFrame  frameKind = iota + 1 // to the worker
	dataFrame                          // to the worker: raw bytes of a block
	dataEndFrame                       // to the worker: the error, if any
	progressFrame                      // to the parent: the bytes read, and any status text
	readFrame                          // to the parent: a Range
	replyFrame                         // to the parent

	headerSize = 5
	maxFrame   = 1 << 30
)

var errBroken = errors.New("the worker protocol was broken")

// link is one end of the socket. Any goroutine may send; one receives.
type link struct {
	in *bufio.Reader

	sending sync.Mutex
	out     io.Writer
}

func newLink(conn io.ReadWriter) *link { return &link{in: bufio.NewReader(conn), out: conn} }

func (l *link) sendBytes(kind frameKind, payload []byte) error {
	if len(payload) > maxFrame {
		return fmt.Errorf("a message of %d bytes is too long for a worker", len(payload))
	}
	header := binary.LittleEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload)))
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err := (&net.Buffers{header, payload}).WriteTo(l.out)
	return err
}

func (l *link) send(kind frameKind, message any) error {
	return l.sendBytes(kind, wire.Marshal(message))
}

// next returns the next frame's kind and payload, which must be read in full.
func (l *link) next() (frameKind, *io.LimitedReader, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(l.in, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := frameKind(header[0]), binary.LittleEndian.Uint32(header[1:])
	if kind < requestFrame || kind > replyFrame || size > maxFrame {
		return 0, nil, errBroken
	}
	return kind, &io.LimitedReader{R: l.in, N: int64(size)}, nil
}

func decodeFrame(payload io.Reader, target any) error {
	data, err := io.ReadAll(payload)
	if err != nil {
		return err
	}
	return wire.Unmarshal(data, target)
}

// dataWriter turns writes into data frames.
type dataWriter struct{ *link }

func (w dataWriter) Write(p []byte) (int, error) { return len(p), w.sendBytes(dataFrame, p) }
