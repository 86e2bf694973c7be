package s3store

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// maxPrefix leaves room for a part's name in the 1,024 bytes of a key.
const maxPrefix = 700

// Output is a job's output prefix. All that it knows beyond these fields is in
// S3, so any machine may carry on where another stopped.
type Output struct {
	Store *Store
	// URL comes from CleanOutput.
	URL       string
	Job       string
	Overwrite bool
}

// CleanOutput returns the one spelling of an output's URL.
func CleanOutput(url string) (string, error) {
	if err := checkURL(url); err != nil {
		return "", err
	}
	url = strings.TrimRight(url, "/")
	switch _, key := splitURL(url); {
	case key == "":
		return "", wire.Errorf(wire.Invalid, "an output needs a prefix within its bucket, such as %s/results", url)
	case path.Clean("/"+key) != "/"+key || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return "", wire.Errorf(wire.Invalid, `output %q has "//", "." or "..", a control character or bytes that are not UTF-8`, url)
	case len(key) > maxPrefix:
		return "", wire.Errorf(wire.Invalid, "an output's prefix may have at most %d bytes", maxPrefix)
	}
	return url, nil
}

func (o *Output) url(name string) string { return o.URL + "/" + name }

// contents is what lies under an output's prefix.
type contents struct {
	// marker is the zero Object if there is no _SUCCESS.
	marker  Object
	claimed bool
	// objects has all the others, by their names within the prefix.
	objects map[string]Object
}

func (c contents) marked() bool { return c.marker != Object{} }

func (o *Output) contents(ctx context.Context) (contents, error) {
	objects, err := o.Store.list(ctx, o.url(""))
	c := contents{objects: map[string]Object{}}
	for _, object := range objects {
		switch name := strings.TrimPrefix(object.URL, o.url("")); name {
		case catalog.SuccessMarker:
			c.marker = object
		case claimName:
			c.claimed = true
		default:
			c.objects[name] = object
		}
	}
	return c, err
}

// Check says why the prefix cannot become the job's output, or returns nil. It writes nothing.
func (o *Output) Check(ctx context.Context) error {
	found, err := o.contents(ctx)
	if err != nil {
		return err
	}
	if found.claimed {
		c, err := o.readClaim(ctx)
		if err := cmp.Or(err, o.checkFree(c)); err != nil {
			return err
		}
	}
	if len(found.objects) > 0 && !found.marked() && !found.claimed && o.Overwrite {
		return wire.Errorf(wire.Exists, "%s already exists and is not a job's output (it has no %s), so --overwrite leaves it alone", o.URL, catalog.SuccessMarker)
	}
	if itself, _ := o.Store.stat(ctx, o.URL); itself != nil && itself.Size > 0 {
		return wire.Errorf(wire.Exists, "%s already exists, and is an object rather than a folder", o.URL)
	}
	return cmp.Or(o.checkReplaceable(found.marked(), slices.Sorted(maps.Keys(found.objects))), o.checkAbove(ctx))
}

// checkReplaceable refuses to let the job delete these objects.
func (o *Output) checkReplaceable(marked bool, names []string) error {
	if !o.Overwrite && (marked || len(names) > 0) {
		return wire.Errorf(wire.Exists, "output folder %s already exists; choose another, or pass --overwrite to replace an earlier job's output", o.URL)
	}
	if foreign := catalog.ForeignFile(names); foreign != "" {
		return wire.Errorf(wire.Exists, "%s holds %s, which is not a job's output, so --overwrite leaves it alone", o.URL, foreign)
	}
	return nil
}

// Stage sends the content of a part, which stays out of sight until Publish.
func (o *Output) Stage(ctx context.Context, name, writer string, content *io.SectionReader) (_ *Upload, err error) {
	upload, err := o.Store.begin(ctx, o.url(name), writer, content.Size())
	if err != nil {
		return nil, err
	}
	defer o.Store.abortIfFailed(ctx, upload, &err)
	// An upload that began after the sweep would stay for ever, if not aborted here.
	c, err := o.readClaim(ctx)
	if err := cmp.Or(err, o.checkHeld(c)); err != nil {
		return nil, err
	}
	if c.Phase != writing {
		return nil, wire.Errorf(wire.NotFound, "%s takes no more parts", o.URL)
	}
	return upload, eachOf(ctx, len(upload.ETags), parallelPieces, func(ctx context.Context, i int) error {
		offset, length := upload.piece(i)
		return o.Store.sendPiece(ctx, upload, i, io.NewSectionReader(content, offset, length))
	})
}
