package fsshell

import (
	"context"
	"io"
)

// stoppableWriter lets Ctrl-C end a copy from a local file, which heeds no context.
type stoppableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppableWriter) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(p)
}

// stoppableReader keeps the end of a pipe whose writer Ctrl-C has killed from
// passing for the end of the data.
type stoppableReader struct {
	ctx context.Context
	r   io.Reader
}

func (s stoppableReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if s.ctx.Err() != nil {
		return 0, s.ctx.Err()
	}
	return n, err
}

// piped gives consume what produce writes, and its error.
func (s *Shell) piped(produce func(io.Writer) error, consume func(io.Reader) error) error {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(produce(stoppableWriter{s.ctx, w}))
	}()
	err := consume(r)
	r.CloseWithError(err)
	<-done
	return err
}
