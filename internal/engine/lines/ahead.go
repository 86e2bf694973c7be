package lines

import "io"

const (
	// minAhead is the least size of a file for which a second goroutine pays.
	minAhead    = 128 << 10
	piecesAhead = 4
)

// ahead reads from a decoder on a goroutine of its own. A file that must be
// decoded is one task's, which would otherwise keep to one core.
type ahead struct {
	buffers [piecesAhead][]byte
	filled  chan piece // closed when the goroutine has ended
	emptied chan []byte
	current piece
	taken   int // of the current piece
}

type piece struct {
	data []byte
	err  error // what follows the data
}

// start begins to read src, which nobody else may touch until stop.
func (a *ahead) start(src io.Reader) {
	filled, emptied := make(chan piece, piecesAhead), make(chan []byte, piecesAhead)
	a.filled, a.emptied, a.current, a.taken = filled, emptied, piece{}, 0
	for i := range a.buffers {
		if a.buffers[i] == nil {
			a.buffers[i] = make([]byte, chunkSize)
		}
		emptied <- a.buffers[i]
	}
	go func() {
		defer close(filled)
		for buffer := range emptied {
			p := readPiece(src, buffer)
			if filled <- p; p.err != nil {
				return
			}
		}
	}()
}

// readPiece differs from io.ReadFull in that an early end stays what src called it.
func readPiece(src io.Reader, buffer []byte) (p piece) {
	size := 0
	for n := 0; size < len(buffer) && p.err == nil; size += n {
		n, p.err = src.Read(buffer[size:])
	}
	p.data = buffer[:size]
	return p
}

func (a *ahead) Read(p []byte) (int, error) {
	for a.taken == len(a.current.data) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		if a.current.data != nil {
			a.emptied <- a.current.data
		}
		a.current, a.taken = <-a.filled, 0
	}
	n := copy(p, a.current.data[a.taken:])
	a.taken += n
	return n, nil
}

// stop returns once the source is left alone.
func (a *ahead) stop() {
	if a.filled == nil {
		return
	}
	close(a.emptied)
	for range a.emptied { //nolint:revive // takes back the work not yet begun
	}
	for range a.filled { //nolint:revive // waits for the end
	}
	a.filled, a.current, a.taken = nil, piece{err: io.ErrClosedPipe}, 0
}
