package worker

import (
	"errors"
	"io"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// The parent sends all that it was asked for, needed or not, so an object is
// asked for in pieces. A sample seldom needs more than the first.
const (
	objectPiece       = 64 << 20
	objectSamplePiece = 1 << 20
)

// objectRange reads an object in S3 through the parent.
type objectRange struct {
	remote  openRemote
	rest    Range
	piece   int64
	current io.ReadCloser
}

func (in *inputFiles) openObject(split int, offset, length int64) io.ReadCloser {
	r := &objectRange{remote: in.remote, rest: Range{Split: split, Offset: offset, Length: length}, piece: objectPiece}
	if in.order.Task.SampleBytes > 0 {
		r.piece = objectSamplePiece
	}
	return r
}

func (r *objectRange) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if r.current == nil {
			if r.rest.Length == 0 {
				return 0, io.EOF
			}
			want := r.rest
			want.Length = min(want.Length, r.piece)
			r.rest.Offset, r.rest.Length = r.rest.Offset+want.Length, r.rest.Length-want.Length
			if r.current, err = r.remote(want); err != nil {
				return 0, err
			}
		}
		if n, err = r.current.Read(p); errors.Is(err, io.EOF) {
			err = r.Close()
		}
	}
	// Unlike a block, an object that has changed or is forbidden will not come back.
	if refusal, is := errors.AsType[unreadableInput](err); is && wire.KindOf(refusal.error) != wire.Unavailable {
		err = refusal.error
	}
	return n, err
}

func (r *objectRange) Close() (err error) {
	if r.current != nil {
		err, r.current = r.current.Close(), nil
	}
	return err
}
