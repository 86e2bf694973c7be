package s3job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/sidefile"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// Wrap returns a Site that moves attempts' bytes from and to S3, and leaves the
// rest to inner. Inner must list S3's side files in the order, and need not fetch them.
func (Service) Wrap(inner executor.Site) executor.Site { return &site{Site: inner} }

type site struct {
	executor.Site
	// readers has the *reader of each running attempt that reads objects.
	readers sync.Map
}

func (s *site) Prepare(ctx context.Context, a *tracker.Assignment, order *worker.Order) (int64, error) {
	readsObjects := slices.ContainsFunc(a.Windows, func(w tracker.Window) bool { return w.ETag != "" })
	if readsObjects || a.PartName != "" {
		store, err := s3store.Default()
		if err != nil {
			return 0, err
		}
		if readsObjects {
			s.readers.Store(a, newReader(ctx, store, a))
			context.AfterFunc(ctx, func() { s.readers.Delete(a) })
		}
	}
	rest := *a
	rest.WritesPart = a.WritesPart && a.PartName == ""
	fetched, err := s.Site.Prepare(ctx, &rest, order)
	if err != nil {
		return 0, err
	}
	if a.PartName != "" {
		order.PartPath, order.Transient = filepath.Join(order.ScratchDir, "s3-part"), true
	}
	for name, files := range a.Side {
		if err := fetchSideFiles(ctx, filepath.Dir(order.ScratchDir), name, files, order.Side[name]); err != nil {
			return 0, blame(err)
		}
	}
	return fetched, nil
}

func fetchSideFiles(ctx context.Context, jobDir, input string, files []catalog.File, copies []engine.SideFile) error {
	if !slices.ContainsFunc(files, func(file catalog.File) bool { return file.ETag != "" }) {
		return nil
	}
	store, err := s3store.Default()
	if err != nil {
		return err
	}
	return s3store.Each(ctx, len(files), func(ctx context.Context, i int) (err error) {
		if file := files[i]; file.ETag != "" {
			copies[i].Path, err = sidefile.Fetch(jobDir, input, i, func(w io.Writer) error {
				return store.Copy(ctx, s3store.Object{URL: file.Path, Size: file.Size, ETag: file.ETag}, 0, file.Size, w)
			})
		}
		return err
	})
}

func (s *site) Read(ctx context.Context, a *tracker.Assignment, want worker.Range, w io.Writer) error {
	if want.Block != (catalog.BlockID{}) {
		return s.Site.Read(ctx, a, want, w)
	}
	r, running := s.readers.Load(a)
	if !running || want.Split < 0 || want.Split >= len(a.Windows) {
		return wire.Errorf(wire.Unavailable, "the attempt has no such object to read")
	}
	return r.(*reader).copy(ctx, want, w)
}

func (s *site) KeepPart(ctx context.Context, a *tracker.Assignment, order *worker.Order, reply worker.Reply) (*tracker.Part, error) {
	if a.PartName == "" {
		return s.Site.KeepPart(ctx, a, order, reply)
	}
	output, err := openOutput(a.S3Output, a.Job, false)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(order.PartPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	upload, err := output.Stage(ctx, a.PartName, fmt.Sprint(a.Job, "-", a.Attempt), io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil, blame(err)
	}
	return &tracker.Part{Size: upload.Size, Upload: (*tracker.Upload)(upload)}, nil
}

// blame lets an attempt wait out what may pass. Any other refusal may be down
// to this machine's credentials, so the task is tried elsewhere before it fails.
func blame(err error) error {
	if wire.KindOf(err) == wire.Unavailable || errors.Is(err, context.Canceled) {
		return &executor.Failure{Cause: tracker.Interrupted, Err: err}
	}
	return err
}
