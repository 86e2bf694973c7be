// Package s3store owns all talk with S3: settings and credentials, finding and
// reading objects, and a job's output from its claim to its _SUCCESS. Its errors
// name the object, and never the endpoint or a credential. Those that may pass
// are of kind wire.Unavailable.
package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
)

// Scheme starts the path of an object or prefix.
const Scheme = string(jobspec.S3)

const (
	// maxListed bounds a listing, which is held in memory.
	maxListed = 5_000_000
	// parallelRequests is how many small requests one operation has under way.
	parallelRequests = 16
	// A read that breaks is taken up again, unless maxBreaks tries in a row have brought nothing.
	maxBreaks = 3
)

// IsURL reports whether a path is in S3.
func IsURL(path string) bool { return jobspec.PlaceOf(path) == jobspec.S3 }

func splitURL(url string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(url, Scheme), "/")
	return bucket, key
}

func checkURL(url string) error {
	if bucket, _ := splitURL(url); !IsURL(url) || s3utils.CheckValidBucketName(bucket) != nil {
		return wire.Errorf(wire.Invalid, "%q does not start with %s and a bucket's name", url, Scheme)
	}
	return nil
}

// Store is the way to one S3 service.
type Store struct {
	core *minio.Core
	// host is kept out of errors.
	host string
}

// Object is one state of an object.
type Object struct {
	URL  string
	Size int64
	ETag string
}

// list returns the objects whose URL starts with prefix, less the empty ones
// that stand for folders.
func (s *Store) list(ctx context.Context, prefix string) (objects []Object, err error) {
	bucket, key := splitURL(prefix)
	for info := range s.core.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Prefix: key, Recursive: true, FetchOwner: new(false)}) {
		switch {
		case info.Err != nil:
			return nil, s.explain("list", prefix, info.Err)
		case len(objects) == maxListed:
			return nil, wire.Errorf(wire.Invalid, "more than %d objects start with %s; name a longer prefix", maxListed, prefix)
		case info.Size > 0 || !strings.HasSuffix(info.Key, "/"):
			objects = append(objects, Object{URL: Scheme + bucket + "/" + info.Key, Size: info.Size, ETag: info.ETag})
		}
	}
	return objects, ctx.Err() // a cancelled listing just ends
}

// stat returns nil if there is no such object.
func (s *Store) stat(ctx context.Context, url string) (*minio.ObjectInfo, error) {
	bucket, key := splitURL(url)
	info, err := s.core.StatObject(ctx, bucket, key, minio.StatObjectOptions{})
	if err == nil {
		return &info, nil
	} else if hasCode(err, minio.NoSuchKey) {
		return nil, nil
	}
	return nil, s.explain("look at", url, err)
}

// Remove deletes an object, if there is one.
func (s *Store) Remove(ctx context.Context, url string) error {
	bucket, key := splitURL(url)
	switch err := s.core.RemoveObject(ctx, bucket, key, minio.RemoveObjectOptions{}); {
	case hasCode(err, minio.NoSuchKey):
		return nil
	case hasCode(err, minio.PreconditionFailed):
		return wire.Errorf(wire.Unavailable, "%s changed just as it was to be deleted", url)
	default:
		return s.explain("delete", url, err)
	}
}

// removeAsSeen deletes an object only in the given state, so that a request that
// arrives late spares what has been written since. Of no state it deletes nothing.
func (s *Store) removeAsSeen(ctx context.Context, object Object) error {
	if object == (Object{}) {
		return nil
	}
	return s.Remove(context.WithValue(ctx, onlyETag{}, object.ETag), object.URL)
}

// Open reads a range of an object, and fails if the object is no longer in that state.
func (s *Store) Open(ctx context.Context, object Object, offset, length int64) io.ReadCloser {
	return &objectRange{ctx: ctx, store: s, object: object, offset: offset, left: length}
}

type objectRange struct {
	ctx          context.Context
	store        *Store
	object       Object
	offset, left int64

	body io.ReadCloser
}

func (r *objectRange) Read(p []byte) (n int, err error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	for breaks := 0; n == 0 && len(p) > 0; breaks++ {
		if breaks == maxBreaks {
			return 0, wire.Errorf(wire.Unavailable, "cannot read %s: the connection keeps breaking at byte %d", r.object.URL, r.offset)
		}
		if r.body == nil {
			if err := r.request(); err != nil {
				return 0, err
			}
		}
		n, err = r.body.Read(p[:min(int64(len(p)), r.left)])
		if r.offset, r.left = r.offset+int64(n), r.left-int64(n); err != nil {
			_ = r.Close()
		}
	}
	return n, nil
}

func (r *objectRange) request() error {
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(r.object.ETag), options.SetRange(r.offset, r.offset+r.left-1)); err != nil {
		return fmt.Errorf("cannot read %s: %w", r.object.URL, err)
	}
	bucket, key := splitURL(r.object.URL)
	body, info, _, err := r.store.core.GetObject(r.ctx, bucket, key, options)
	r.body = body
	switch {
	case hasCode(err, minio.NoSuchKey, minio.PreconditionFailed, minio.InvalidRange), err == nil && info.ETag != r.object.ETag:
		err = wire.Errorf(wire.Failed, "%s changed or was deleted after it was listed", r.object.URL)
	case err == nil && info.Size != r.left:
		err = wire.Errorf(wire.Failed, "cannot read %s: asked for %d bytes, the server answered with %d", r.object.URL, r.left, info.Size)
	default:
		err = r.store.explain("read", r.object.URL, err)
	}
	if err != nil {
		_ = r.Close()
	}
	return err
}

func (r *objectRange) Close() error {
	if r.body != nil {
		_ = r.body.Close() // only read
	}
	r.body = nil
	return nil
}

// Copy writes a range of an object to w, as Open reads it.
func (s *Store) Copy(ctx context.Context, object Object, offset, length int64, w io.Writer) error {
	source := s.Open(ctx, object, offset, length)
	defer source.Close()
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, source, make([]byte, min(max(length, 1), 256<<10)))
	return err
}

// Each calls do for the numbers below n, as many at a time as suits small
// requests, until one fails.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	return eachOf(ctx, n, parallelRequests, do)
}

func eachOf(ctx context.Context, n, atOnce int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return do(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
