package s3store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// maxSmallPut is the most that Put sends in one request.
const maxSmallPut = 1 << 20

// CheckCopy refuses to write URLs that would mix two jobs' outputs or, without
// replace, of which any has an object. All must be folder, or lie in it.
func (s *Store) CheckCopy(ctx context.Context, folder string, urls []string, replace bool) error {
	objects, err := s.under(ctx, folder)
	if err != nil {
		return err
	}
	existing := make([]string, len(objects))
	for i, object := range objects {
		existing[i] = object.URL
	}
	slices.Sort(existing)
	for _, url := range urls {
		if _, taken := slices.BinarySearch(existing, url); taken && !replace {
			return catalog.Exists(url)
		}
	}
	return catalog.CheckLeftovers(urls, existing)
}

// BeginCopy prepares a folder for the parts of a job's output. Until it has its
// _SUCCESS, it then counts as unfinished, however the copy ends. Call end after that.
func (s *Store) BeginCopy(ctx context.Context, folder string, replace bool) (end func(), err error) {
	end = func() {}
	// Where no job could write, as at the top of a bucket, a claim would spoil too much.
	if url, unfit := CleanOutput(folder); unfit == nil {
		o := &Output{Store: s, URL: url, Job: wire.NewJobID()}
		err = o.changeClaim(ctx, func(c claim) (phase, error) { return broken, o.checkFree(c) })
		end = func() { _ = o.release(ctx) } // beside _SUCCESS it does no harm
	}
	if err == nil && replace {
		err = s.Remove(ctx, folder+"/"+catalog.SuccessMarker)
	}
	return end, err
}

// Put writes the size bytes of source as an object, which appears whole or not
// at all. It replaces one only if told to.
func (s *Store) Put(ctx context.Context, url string, source io.Reader, size int64, replace bool) (err error) {
	if err := checkURL(url); err != nil {
		return err
	}
	if _, key := splitURL(url); key == "" || strings.HasSuffix(key, "/") {
		return wire.Errorf(wire.Invalid, "%s names a folder, not an object", url)
	}
	var options minio.PutObjectOptions
	if !replace {
		options.SetMatchETagExcept("*")
	}
	if size <= maxSmallPut {
		return s.putAtOnce(ctx, url, source, size, options)
	}
	upload, err := s.begin(ctx, url, rand.Text(), size)
	if err != nil {
		return err
	}
	defer s.abortIfFailed(ctx, upload, &err)
	if err := s.sendStream(ctx, upload, source); err != nil {
		return err
	}
	return s.complete(ctx, upload, options)
}

func (s *Store) putAtOnce(ctx context.Context, url string, source io.Reader, size int64, options minio.PutObjectOptions) error {
	data := make([]byte, size)
	if _, err := io.ReadFull(source, data); err != nil {
		return err
	}
	writer := rand.Text()
	options.UserMetadata = map[string]string{writerKey: writer}
	err := s.putSmall(ctx, url, data, options)
	if !hasCode(err, minio.PreconditionFailed) {
		return s.explain("write", url, err)
	}
	// The object may be from a try whose answer was lost.
	if done, err := s.wrote(ctx, url, writer); done || err != nil {
		return err
	}
	return catalog.Exists(url)
}

// sendStream reads the next piece while earlier ones are on their way.
func (s *Store) sendStream(ctx context.Context, upload *Upload, source io.Reader) error {
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(parallelPieces)
	for i := 0; i < len(upload.ETags) && sending.Err() == nil; i++ {
		_, length := upload.piece(i)
		data := make([]byte, length)
		_, err := io.ReadFull(source, data)
		group.Go(func() error {
			if err != nil {
				return err
			}
			return s.sendPiece(sending, upload, i, io.NewSectionReader(bytes.NewReader(data), 0, length))
		})
		if err != nil {
			break
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
