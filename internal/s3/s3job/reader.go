package s3job

import (
	"cmp"
	"context"
	"io"

	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// Short splits, of small objects or of a sample, would each wait for a round
// trip or two. They are fetched ahead of the worker, within these bounds.
const (
	aheadSplits = 16
	aheadBytes  = 4 << 20
	// overhang takes in the end of most last records.
	overhang = 5 << 10
)

// reader serves one attempt's requests, which come one at a time and mostly in order.
type reader struct {
	attempt context.Context
	store   *s3store.Store
	a       *tracker.Assignment
	// ahead holds fetches for splits before next, in order.
	ahead []*fetch
	next  int
}

type fetch struct {
	split  int
	offset int64
	data   []byte
	err    error
	done   chan struct{}
}

func newReader(attempt context.Context, store *s3store.Store, a *tracker.Assignment) *reader {
	return &reader{attempt: attempt, store: store, a: a}
}

func (r *reader) object(split int) s3store.Object {
	return s3store.Object{URL: r.a.Task.Splits[split].Path, Size: r.a.Task.Splits[split].FileSize, ETag: r.a.Windows[split].ETag}
}

func (r *reader) copy(ctx context.Context, want worker.Range, w io.Writer) error {
	r.advance(want.Split)
	if len(r.ahead) > 0 && r.ahead[0].split == want.Split {
		n, err := r.ahead[0].copy(want, w)
		if err != nil {
			return err
		}
		want.Offset, want.Length = want.Offset+n, want.Length-n
	}
	return r.store.Copy(ctx, r.object(want.Split), want.Offset, want.Length, w)
}

// advance drops what lies before the split that the worker has reached, and fetches what follows.
func (r *reader) advance(reached int) {
	for len(r.ahead) > 0 && r.ahead[0].split < reached {
		r.ahead[0], r.ahead = nil, r.ahead[1:]
	}
	room := int64(aheadBytes)
	for _, f := range r.ahead {
		room -= int64(len(f.data))
	}
	for r.next = max(r.next, reached); r.next < min(len(r.a.Windows), reached+aheadSplits); r.next++ {
		split, object := r.a.Task.Splits[r.next], r.object(r.next)
		// A reader looks for the end of a record just before its split.
		from := max(0, split.Offset-int64(max(1, len(r.a.Task.Config.Delimiter))))
		needed := min(split.Length, cmp.Or(r.a.Task.SampleBytes, split.Length))
		length := min(split.Offset+needed+overhang, object.Size) - from
		if object.ETag == "" || length > aheadBytes/2 {
			continue
		}
		if room -= length; room < 0 {
			return
		}
		f := &fetch{split: r.next, offset: from, data: make([]byte, length), done: make(chan struct{})}
		r.ahead = append(r.ahead, f)
		go f.fill(r.store.Open(r.attempt, object, from, length))
	}
}

func (f *fetch) fill(source io.ReadCloser) {
	defer close(f.done)
	defer source.Close()
	_, f.err = io.ReadFull(source, f.data)
}

// copy writes as much of the start of a range as the fetch has.
func (f *fetch) copy(want worker.Range, w io.Writer) (int64, error) {
	skip := want.Offset - f.offset
	if skip < 0 || skip >= int64(len(f.data)) || want.Length <= 0 {
		return 0, nil
	}
	if <-f.done; f.err != nil {
		return 0, f.err
	}
	n, err := w.Write(f.data[skip:][:min(want.Length, int64(len(f.data))-skip)])
	return int64(n), err
}
