package client

import (
	"cmp"
	"context"
	"io"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
)

// Files on their way to S3 share s3Window, each taking its size within these
// bounds: sixteen small ones go at a time, or two large ones.
const (
	s3Window = 32 << 20
	minShare = s3Window / 16
	maxShare = s3Window / 2
)

// addObjects adds an object, a folder of them or a glob's matches.
// With inside, a single object keeps its name.
func (s *survey) addObjects(ctx context.Context, url string, inside bool) error {
	store, err := s3store.Default()
	if err != nil {
		return err
	}
	objects, err := store.Under(ctx, url)
	base := strings.TrimSuffix(url, "/") + "/"
	if wild := strings.IndexAny(url, inputs.Wildcards); err == nil && len(objects) == 0 && wild >= 0 {
		objects, _, err = store.Find(ctx, []string{url}, nil)
		base = url[:strings.LastIndexByte(url[:wild], '/')+1]
	}
	if err == nil && len(objects) == 0 {
		err = wire.Errorf(wire.NotFound, "%s does not exist", url)
	}
	for _, object := range objects {
		name := strings.TrimPrefix(object.URL, base)
		if object.URL == url {
			if name = "."; inside {
				name = path.Base(url)
			}
		}
		s.sources = append(s.sources, Source{Path: name, Size: object.Size, Origin: object.URL, Open: func(ctx context.Context) (io.ReadCloser, error) {
			return store.Open(ctx, object, 0, object.Size), nil
		}})
	}
	return err
}

// saveToS3 writes files as objects. Markers of success go last, because S3
// cannot make a folder appear whole.
func saveToS3(ctx context.Context, sources []Source, url string, force bool) error {
	store, err := s3store.Default()
	if err != nil {
		return err
	}
	var files, markers []Source
	var urls []string
	for _, source := range sources {
		switch {
		case source.Folder:
			continue
		case path.Base(source.Path) == catalog.SuccessMarker:
			markers = append(markers, source)
		default:
			files = append(files, source)
		}
		urls = append(urls, objectURL(url, source))
	}
	if !force || len(markers) > 0 {
		if err := store.CheckCopy(ctx, url, urls, force); err != nil {
			return err
		}
	}
	ends := make([]func(), len(markers))
	for i, marker := range markers {
		if ends[i], err = store.BeginCopy(ctx, strings.TrimSuffix(objectURL(url, marker), "/"+catalog.SuccessMarker), force); err != nil {
			return err
		}
	}
	if err := putObjects(ctx, store, files, url, force); err != nil {
		return err
	}
	if err := putObjects(ctx, store, markers, url, force); err != nil {
		return err
	}
	for _, end := range ends {
		end()
	}
	return nil
}

// objectURL says where a file goes. A single one keeps its name in a folder or bucket.
func objectURL(dest string, source Source) string {
	folder, isFolder := strings.CutSuffix(dest, "/")
	switch {
	case source.Path != ".":
		return folder + "/" + source.Path
	case isFolder || !strings.Contains(strings.TrimPrefix(dest, s3store.Scheme), "/"):
		return folder + "/" + path.Base(source.Origin)
	}
	return dest
}

func putObjects(ctx context.Context, store *s3store.Store, sources []Source, dest string, force bool) error {
	group, sending := errgroup.WithContext(ctx)
	window := semaphore.NewWeighted(s3Window)
	for _, source := range sources {
		share := min(max(source.Size, minShare), maxShare)
		if window.Acquire(sending, share) != nil {
			break
		}
		group.Go(func() error {
			defer window.Release(share)
			content, err := source.Open(sending)
			if err != nil {
				return err
			}
			defer content.Close()
			return store.Put(sending, objectURL(dest, source), content, source.Size, force)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
