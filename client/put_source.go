package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
)

// parallelOpens is how many sources are read at a time, when they are small or
// only compared.
const parallelOpens = 16

// Source is a file or a folder to be copied, wherever it lies.
type Source struct {
	// Path is relative to the destination, with slashes. "." is the destination itself.
	Path   string
	Folder bool
	// Size is -1 for a stream, which is opened only once.
	Size int64
	// Origin names the source in messages.
	Origin string
	// Open gives a file's content. The reader must fail if the content changes under it.
	Open func(context.Context) (io.ReadCloser, error)

	// watched says that the reader notices every change, so Size may be out of date.
	watched bool
}

// addSources stores files in order. It reads the small ones ahead, since opening
// takes longer than reading them.
func (u *upload) addSources(sources []Source) error {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(u.ctx)
	defer cancel()
	var ahead [parallelOpens]chan Source
	start := func(i int) {
		if i < len(sources) {
			ready := make(chan Source, 1)
			ahead[i%parallelOpens] = ready
			reading.Go(func() { ready <- preload(ctx, sources[i]) })
		}
	}
	for i := range parallelOpens {
		start(i)
	}
	for i := range sources {
		source := <-ahead[i%parallelOpens]
		start(i + parallelOpens)
		if err := u.addSource(source); err != nil {
			return err
		}
	}
	return nil
}

// preload returns a small source with its content, or its failure, in memory.
func preload(ctx context.Context, source Source) Source {
	if source.Size < 0 || source.Size > smallFile {
		return source
	}
	var content bytes.Buffer
	r, err := source.Open(ctx)
	if err == nil {
		defer r.Close()
		content.Grow(int(source.Size) + bytes.MinRead)
		_, err = content.ReadFrom(io.LimitReader(r, smallFile+1))
	}
	if content.Len() <= smallFile { // or else it has grown
		source.Open = func(context.Context) (io.ReadCloser, error) { return io.NopCloser(&content), err }
	}
	return source
}

// addSource stores a file, with the source's Path as its own.
func (u *upload) addSource(source Source) error {
	if source.Size/u.options.BlockSize > maxUploadItems {
		return errTooManyBlocks
	}
	r, err := source.Open(u.ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	if source.Size < 0 {
		return u.addStream(source.Path, r)
	}
	if err := u.add(source.Path, r); err != nil {
		return err
	}
	if !source.watched && u.files[len(u.files)-1].Size != source.Size {
		return errChanged(source.Origin)
	}
	return nil
}

// addStream stores all that r gives, with name as its Path. If the upload fails,
// it does not wait for a Read that blocks.
func (u *upload) addStream(name string, r io.Reader) error {
	out, in := io.Pipe()
	defer out.Close()
	defer context.AfterFunc(u.ctx, func() { in.CloseWithError(context.Cause(u.ctx)) })()
	go func() {
		if _, err := io.Copy(in, r); err != nil {
			in.CloseWithError(fmt.Errorf("read the data for %s: %w", name, err))
		}
		_ = in.Close() // it never fails, and keeps an earlier error
	}()
	return u.add(name, out)
}
