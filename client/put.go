package client

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
)

// partBytes is roughly how much of an upload's list goes into one log entry.
const partBytes = 256 << 10

// PutOptions says how files are stored. A zero field means the default.
type PutOptions struct {
	// Replicas is how many copies to keep of each block: 3 by default.
	Replicas int
	// BlockSize is the largest size of a block: 64 MiB by default.
	BlockSize int64
	// Force sends files that are in the way to the trash.
	Force bool
	// FollowLinks lets links in a local folder lead out of it.
	FollowLinks bool
	// Progress, if set, follows the bytes that are sent.
	Progress Progress
}

func (o PutOptions) withDefaults() (PutOptions, error) {
	o.Replicas, o.BlockSize = cmp.Or(o.Replicas, catalog.DefaultReplicas), cmp.Or(o.BlockSize, catalog.DefaultBlockSize)
	if o.Replicas < 1 || o.Replicas > catalog.MaxReplicas {
		return o, wire.Errorf(wire.Invalid, "the number of copies must be from 1 to %d", catalog.MaxReplicas)
	}
	if o.BlockSize < 1 || o.BlockSize > catalog.MaxBlockSize {
		return o, wire.Errorf(wire.Invalid, "the block size must be from 1 to %d bytes", catalog.MaxBlockSize)
	}
	return o, nil
}

// PutResult describes a finished put.
type PutResult struct {
	// Files and Bytes leave out the Skipped files, which the mesh had already.
	Files, Skipped int
	// Resumed is the share of Bytes that an interrupted put had sent.
	Bytes, Resumed int64
	// Replicas is how many copies each block should have, and FewestCopies the
	// fewest that any got. The mesh makes up a difference when it can.
	Replicas, FewestCopies int
}

// Put stores local files and folders, or what s3:// URLs name, as [Client.PutSources]
// does. A folder's contents land directly in dest. A file is put as dest, or inside
// it if there are several locals or dest ends with a slash.
func (c *Client) Put(ctx context.Context, locals []string, dest string, options PutOptions) (PutResult, error) {
	found, inside := survey{followLinks: options.FollowLinks}, len(locals) > 1 || strings.HasSuffix(dest, "/")
	defer found.close()
	for _, local := range locals {
		var err error
		if s3store.IsURL(local) {
			err = found.addObjects(ctx, local, inside)
		} else {
			err = found.addArgument(local, inside)
		}
		if err != nil {
			return PutResult{}, err
		}
	}
	return c.PutSources(ctx, found.sources, dest, options)
}

// PutReader stores all that r gives as the file dest.
func (c *Client) PutReader(ctx context.Context, r io.Reader, dest string, options PutOptions) (PutResult, error) {
	if strings.HasSuffix(dest, "/") {
		return PutResult{}, wire.Errorf(wire.Invalid, "%s names a folder, and a stream needs the name of a file", dest)
	}
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }
	return c.PutSources(ctx, []Source{{Path: ".", Size: -1, Open: open}}, dest, options)
}

// PutSources stores files and folders at or below dest, all or none. It skips a
// file that is there with the same content, and replaces another only with
// Force. Called again within a day of an interruption, it sends only the rest.
func (c *Client) PutSources(ctx context.Context, sources []Source, dest string, options PutOptions) (PutResult, error) {
	options, err := options.withDefaults()
	if err != nil {
		return PutResult{}, err
	}
	plan, err := newPutPlan(sources, dest)
	if err != nil {
		return PutResult{}, err
	}
	if err := plan.ask(ctx, c); err != nil {
		return PutResult{}, err
	}
	if err := plan.checkLeftovers(ctx, c); err != nil {
		return PutResult{}, err
	}
	skipped, err := plan.skipEqual(ctx, options)
	if err != nil {
		return PutResult{}, err
	}
	result, err := c.put(ctx, plan, options)
	result.Skipped = skipped
	return result, err
}

func (c *Client) put(ctx context.Context, plan *putPlan, options PutOptions) (result PutResult, err error) {
	u, err := c.openUpload(ctx, options)
	if err != nil {
		return result, err
	}
	defer func() { u.end(err == nil) }()
	u.meter.total = totalSize(plan.files)
	if err := u.resumeWith(newResumer(plan.key, plan.Kept)); err != nil {
		return result, err
	}
	if err := u.addSources(plan.files); err != nil {
		return result, err
	}
	lease, blocks, files, err := u.finish()
	if err != nil {
		return result, err
	}
	all := catalog.Put{Lease: lease, Blocks: blocks, Files: files, Folders: plan.folders, Force: options.Force, Resumes: plan.key}
	if err := c.commit(ctx, all); err != nil {
		return result, err
	}
	result = PutResult{Files: len(files), Replicas: options.Replicas, FewestCopies: options.Replicas}
	for i, block := range blocks {
		result.Bytes += block.Size
		result.FewestCopies = min(result.FewestCopies, len(block.Nodes))
		if u.blocks[i].replacement != nil {
			result.Resumed += block.Size
		}
	}
	return result, nil
}

// totalSize is zero if there is a stream among the sources.
func totalSize(sources []Source) (total int64) {
	for _, source := range sources {
		if source.Size < 0 {
			return 0
		}
		total += source.Size
	}
	return total
}

// commit sends a long list ahead in parts, so that no log entry is large.
func (c *Client) commit(ctx context.Context, all catalog.Put) error {
	for part := (catalog.Put{Lease: all.Lease}); ; part.Part++ {
		room := partBytes
		part.Blocks, part.Files, part.Folders = take(&all.Blocks, &room), take(&all.Files, &room), take(&all.Folders, &room)
		if len(all.Blocks)+len(all.Files)+len(all.Folders) == 0 {
			part.Force, part.Resumes = all.Force, all.Resumes
			_, err := change(ctx, c, catalog.Command{Put: &part})
			return err
		}
		if _, err := change(ctx, c, catalog.Command{Stage: &part}); err != nil {
			return err
		}
	}
}

// take removes items from the front of list until their encoding uses up room.
func take[T any](list *[]T, room *int) []T {
	n := 0
	for ; n < len(*list) && *room > 0; n++ {
		*room -= len(wire.Marshal((*list)[n]))
	}
	taken := (*list)[:n]
	*list = (*list)[n:]
	return taken
}
