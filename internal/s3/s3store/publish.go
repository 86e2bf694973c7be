package s3store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// Confirm fails if the caller no longer speaks for the job. It is asked before
// each step that could do harm if it came late.
type Confirm func(context.Context) error

// Publish makes parts the whole content of the prefix, aborts every other
// upload, writes _SUCCESS and gives up the claim. It may be repeated, by anyone,
// from any point at which it stopped. It replaces nothing until it knows that
// all parts can be completed.
func (o *Output) Publish(ctx context.Context, parts []*Upload, confirm Confirm) error {
	done, err := o.marked(ctx)
	if err == nil && !done {
		if err = o.placeParts(ctx, parts, confirm); err == nil {
			err = o.mark(ctx, parts, confirm)
		}
		if err != nil {
			// An earlier leader's last request may have arrived only now.
			done, _ = o.marked(ctx)
		}
	}
	if err != nil && !done {
		return err
	}
	if err := cmp.Or(fault.Point("s3.after-success"), confirm(ctx)); err != nil {
		return err
	}
	if err := o.release(ctx); wire.KindOf(err) == wire.Unavailable {
		return err
	}
	return nil // the output is whole, and a claim that may not be deleted expires
}

// marked reports whether the prefix has this job's _SUCCESS.
func (o *Output) marked(ctx context.Context) (bool, error) {
	return o.Store.wrote(ctx, o.url(catalog.SuccessMarker), o.Job)
}

func (o *Output) placeParts(ctx context.Context, parts []*Upload, confirm Confirm) error {
	if err := o.enter(ctx, closing); err != nil {
		return err
	}
	found, err := o.contents(ctx)
	if err != nil {
		return err
	}
	open, earlier, err := o.sortOut(ctx, parts, found)
	if err != nil {
		return err
	}
	if err := o.checkReplaceable(found.marked(), earlier); err != nil {
		return err
	}
	if found.marked() || len(earlier) > 0 {
		if err := o.makeWay(ctx, found, open, earlier, confirm); err != nil {
			return err
		}
	}
	return Each(ctx, len(open), func(ctx context.Context, i int) error {
		return cmp.Or(o.Store.complete(ctx, open[i], minio.PutObjectOptions{}), fault.Point("s3.after-part"))
	})
}

// sortOut returns the parts that have yet to be completed, and the names of the objects that are not the job's.
func (o *Output) sortOut(ctx context.Context, parts []*Upload, found contents) (open []*Upload, earlier []string, err error) {
	done := make([]bool, len(parts))
	err = Each(ctx, len(parts), func(ctx context.Context, i int) (err error) {
		if _, exists := found.objects[o.name(parts[i])]; exists {
			done[i], err = o.Store.wrote(ctx, parts[i].URL, parts[i].Writer)
		}
		return err
	})
	others := maps.Clone(found.objects)
	for i, part := range parts {
		if done[i] {
			delete(others, o.name(part))
		} else {
			open = append(open, part)
		}
	}
	return open, slices.Sorted(maps.Keys(others)), err
}

func (o *Output) name(part *Upload) string { return strings.TrimPrefix(part.URL, o.url("")) }

// makeWay deletes an earlier output, marker first. A part that an open upload
// will replace is left to it, so that a late delete cannot hit the new one.
func (o *Output) makeWay(ctx context.Context, found contents, open []*Upload, earlier []string, confirm Confirm) error {
	err := Each(ctx, len(open), func(ctx context.Context, i int) error { return o.Store.checkOpen(ctx, open[i]) })
	if err != nil {
		return err
	}
	if err := confirm(ctx); err != nil {
		return err
	}
	if err := cmp.Or(o.Store.removeAsSeen(ctx, found.marker), fault.Point("s3.after-unmark")); err != nil {
		return err
	}
	replaced := map[string]bool{}
	for _, part := range open {
		replaced[o.name(part)] = true
	}
	return Each(ctx, len(earlier), func(ctx context.Context, i int) error {
		if replaced[earlier[i]] {
			return nil
		}
		return o.Store.removeAsSeen(ctx, found.objects[earlier[i]])
	})
}

// checkOpen makes sure that an upload still has its pieces.
func (s *Store) checkOpen(ctx context.Context, u *Upload) error {
	bucket, key := splitURL(u.URL)
	listed, err := s.core.ListObjectParts(ctx, bucket, key, u.ID, 0, 1)
	if !hasCode(err, minio.NoSuchUpload) && (err != nil || len(listed.ObjectParts) > 0) {
		return s.explain("look at the upload of", u.URL, err)
	}
	// An earlier leader's request may have arrived only now.
	if done, err := s.wrote(ctx, u.URL, u.Writer); done || err != nil {
		return err
	}
	return errAborted(u)
}

// mark writes _SUCCESS, if the prefix holds the parts and nothing else.
func (o *Output) mark(ctx context.Context, parts []*Upload, confirm Confirm) error {
	// Without the right to list or abort uploads, the output is whole all the same.
	if err := o.sweep(ctx, confirm); wire.KindOf(err) == wire.Unavailable {
		return err
	}
	found, err := o.contents(ctx)
	if err != nil {
		return err
	}
	want := map[string]int64{}
	for _, part := range parts {
		want[o.name(part)] = part.Size
	}
	if !maps.EqualFunc(found.objects, want, func(object Object, size int64) bool { return object.Size == size }) {
		return wire.Errorf(wire.Failed, "something else changed %s while the job's parts were being put there", o.URL)
	}
	if err := cmp.Or(fault.Point("s3.before-success"), o.Renew(ctx), confirm(ctx)); err != nil {
		return err
	}
	marker := o.url(catalog.SuccessMarker)
	return o.Store.explain("write", marker, o.Store.putSmall(ctx, marker, o.signature(""), minio.PutObjectOptions{UserMetadata: map[string]string{writerKey: o.Job}}))
}

// sweep aborts the open uploads of parts under the prefix.
func (o *Output) sweep(ctx context.Context, confirm Confirm) error {
	bucket, prefix := splitURL(o.url(""))
	var uploads []minio.ObjectMultipartInfo
	for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
		var err error
		if page, err = o.Store.core.ListMultipartUploads(ctx, bucket, prefix, page.NextKeyMarker, page.NextUploadIDMarker, "", 1000); err != nil {
			return o.Store.explain("list the uploads in", o.URL, err)
		}
		uploads = append(uploads, page.Uploads...)
	}
	// They are this job's only if it had the prefix all through the listing.
	c, err := o.readClaim(ctx)
	if err := cmp.Or(err, o.checkHeld(c), confirm(ctx)); err != nil {
		return err
	}
	return Each(ctx, len(uploads), func(ctx context.Context, i int) error {
		name, inside := strings.CutPrefix(uploads[i].Key, prefix)
		if !inside || catalog.ForeignFile([]string{name}) != "" {
			return nil
		}
		return o.Store.abort(ctx, o.url(name), uploads[i].UploadID)
	})
}

// Abandon takes away all that a job has put under the prefix, and gives up the
// claim. Parts are those that the job is known to have staged. It may be repeated.
func (o *Output) Abandon(ctx context.Context, parts []*Upload, confirm Confirm) error {
	entered := o.enter(ctx, closing)
	if entered != nil && wire.KindOf(entered) != wire.NotFound {
		return entered
	}
	refused := Each(ctx, len(parts), func(ctx context.Context, i int) error { return o.Store.abort(ctx, parts[i].URL, parts[i].ID) })
	if entered != nil {
		return refused // the rest is for the job that has the prefix now
	}
	if refused = cmp.Or(refused, o.sweep(ctx, confirm)); wire.KindOf(refused) == wire.Unavailable {
		return refused
	}
	left, err := o.withdraw(ctx, parts, confirm)
	if err != nil {
		return err
	}
	if !left.marked() && len(left.objects) > 0 && catalog.ForeignFile(slices.Collect(maps.Keys(left.objects))) == "" {
		return cmp.Or(o.enter(ctx, broken), refused)
	}
	return cmp.Or(o.release(ctx), refused)
}

// withdraw deletes what a Publish that failed has made visible, and returns what is left.
func (o *Output) withdraw(ctx context.Context, parts []*Upload, confirm Confirm) (contents, error) {
	found, err := o.contents(ctx)
	if err != nil || len(parts) == 0 {
		return found, err
	}
	_, others, err := o.sortOut(ctx, parts, found)
	if err != nil {
		return found, err
	}
	if marked, err := o.marked(ctx); err != nil || !marked && len(others) == len(found.objects) {
		return found, err
	}
	if err := confirm(ctx); err != nil {
		return found, err
	}
	// An earlier output's marker went before the first part came.
	if err := o.Store.removeAsSeen(ctx, found.marker); err != nil {
		return found, err
	}
	own := slices.DeleteFunc(slices.Collect(maps.Keys(found.objects)), func(name string) bool {
		_, other := slices.BinarySearch(others, name)
		return other
	})
	if err := Each(ctx, len(own), func(ctx context.Context, i int) error { return o.Store.removeAsSeen(ctx, found.objects[own[i]]) }); err != nil {
		return found, err
	}
	return o.contents(ctx)
}
