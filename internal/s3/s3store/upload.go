package s3store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	// S3 takes an object in at most maxPieces pieces, of 5 MiB to 5 GiB each but the last.
	maxPieces     = 10_000
	minPieceSize  = 16 << 20
	maxObjectSize = 5 << 40

	parallelPieces = 4
	// courtesyTime is how long tidying up may hold up something that has failed or been stopped.
	courtesyTime = 5 * time.Second

	// writerKey is the metadata by which an object shows which upload it came from.
	writerKey = "Mrnode-Writer"
)

// Upload is a multipart upload that has all its pieces and is still open.
type Upload struct {
	URL, ID string
	// Writer is unique to the upload.
	Writer string
	Size   int64
	// ETags has one for each piece.
	ETags []string
}

// pieceSize returns the size of all but the last piece of an object.
func pieceSize(size int64) int64 { return max(minPieceSize, (size+maxPieces-1)/maxPieces) }

// begin opens an upload of size bytes, with room for their ETags. Even an empty object has a piece.
func (s *Store) begin(ctx context.Context, url, writer string, size int64) (*Upload, error) {
	if size > maxObjectSize {
		return nil, wire.Errorf(wire.Invalid, "%s would exceed 5 TiB, the limit of an object", url)
	}
	// A request that was broken off could leave an upload whose ID nobody knows.
	ctx, cancel := lingering(ctx)
	defer cancel()
	bucket, key := splitURL(url)
	id, err := s.core.NewMultipartUpload(ctx, bucket, key, minio.PutObjectOptions{UserMetadata: map[string]string{writerKey: writer}})
	pieces := max(1, (size+pieceSize(size)-1)/pieceSize(size))
	return &Upload{URL: url, ID: id, Writer: writer, Size: size, ETags: make([]string, pieces)}, s.explain("write", url, err)
}

// lingering returns a context that ends courtesyTime after ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(courtesyTime, cancel) })
	return longer, func() { stop(); cancel() }
}

// piece returns where a piece lies in the object.
func (u *Upload) piece(i int) (offset, length int64) {
	offset = int64(i) * pieceSize(u.Size)
	return offset, min(pieceSize(u.Size), u.Size-offset)
}

func (s *Store) sendPiece(ctx context.Context, u *Upload, i int, piece *io.SectionReader) error {
	digest := md5.New()
	if _, err := io.Copy(digest, io.NewSectionReader(piece, 0, piece.Size())); err != nil {
		return err
	}
	bucket, key := splitURL(u.URL)
	// The server checks the MD5, which the signature covers, so a second hash would add nothing.
	sent, err := s.core.PutObjectPart(ctx, bucket, key, u.ID, i+1, piece, piece.Size(), minio.PutObjectPartOptions{
		Md5Base64: base64.StdEncoding.EncodeToString(digest.Sum(nil)), DisableContentSha256: true,
	})
	u.ETags[i] = sent.ETag
	return s.explain("write", u.URL, err)
}

// complete makes the object appear. It may be repeated.
func (s *Store) complete(ctx context.Context, u *Upload, options minio.PutObjectOptions) error {
	pieces := make([]minio.CompletePart, len(u.ETags))
	for i, etag := range u.ETags {
		pieces[i] = minio.CompletePart{PartNumber: i + 1, ETag: etag}
	}
	bucket, key := splitURL(u.URL)
	_, err := s.core.CompleteMultipartUpload(ctx, bucket, key, u.ID, pieces, options)
	if !hasCode(err, minio.NoSuchUpload, minio.PreconditionFailed) {
		return s.explain("complete", u.URL, err)
	}
	if done, err := s.wrote(ctx, u.URL, u.Writer); done || err != nil {
		return err
	}
	if hasCode(err, minio.PreconditionFailed) {
		return catalog.Exists(u.URL)
	}
	return errAborted(u)
}

func errAborted(u *Upload) error {
	return wire.Errorf(wire.Failed, "something else aborted the upload of %s before it was complete", u.URL)
}

// wrote reports whether there is an object at url, and it is this writer's.
func (s *Store) wrote(ctx context.Context, url, writer string) (bool, error) {
	info, err := s.stat(ctx, url)
	return info != nil && info.UserMetadata[writerKey] == writer, err
}

func (s *Store) abort(ctx context.Context, url, id string) error {
	bucket, key := splitURL(url)
	if err := s.core.AbortMultipartUpload(ctx, bucket, key, id); !hasCode(err, minio.NoSuchUpload) {
		return s.explain("abort an upload to", url, err)
	}
	return nil
}

// abortIfFailed is deferred by whoever begins an upload.
func (s *Store) abortIfFailed(ctx context.Context, u *Upload, err *error) {
	if *err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), courtesyTime)
		defer cancel()
		_ = s.abort(ctx, u.URL, u.ID) // the first error says more
	}
}

// putSmall writes an object in one request.
func (s *Store) putSmall(ctx context.Context, url string, data []byte, options minio.PutObjectOptions) error {
	bucket, key := splitURL(url)
	digest := md5.Sum(data)
	options.DisableContentSha256 = true
	_, err := s.core.PutObject(ctx, bucket, key, bytes.NewReader(data), int64(len(data)), base64.StdEncoding.EncodeToString(digest[:]), "", options)
	return err
}
