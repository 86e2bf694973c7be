package client

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

var errTooManyNames = wire.Errorf(wire.Invalid, "a put is limited to %d files and folders; put them in several goes", maxUploadItems)

// putPlan is what a put makes. Its files have their paths in the mesh.
type putPlan struct {
	files   []Source
	folders []string
	// key is the same for every try of the put. It is the first file's path, and
	// not the folder's, which other puts may be filling too.
	key string
	api.PutPlan
}

func newPutPlan(sources []Source, dest string) (*putPlan, error) {
	target, err := catalog.CleanPath(dest)
	if err != nil {
		return nil, err
	}
	if len(sources) > maxUploadItems+1 { // dest itself does not count
		return nil, errTooManyNames
	}
	plan := &putPlan{PutPlan: api.PutPlan{Existing: map[string]api.Existing{}}}
	for _, source := range sources {
		if slices.Contains(strings.Split(source.Path, "/"), "..") {
			return nil, wire.Errorf(wire.Invalid, "%q would leave %s", source.Origin, target)
		}
		source.Path = path.Join(target, source.Path)
		if err := catalog.CheckPath(source.Path); err != nil {
			return nil, err
		}
		if source.Folder {
			plan.folders = append(plan.folders, source.Path)
		} else {
			plan.files, plan.key = append(plan.files, source), cmp.Or(plan.key, source.Path)
		}
	}
	return plan, nil
}

// ask learns what the mesh has already, a page of names at a time.
func (p *putPlan) ask(ctx context.Context, c *Client) error {
	files, folders := p.files, p.folders
	for key := p.key; len(files)+len(folders) > 0; key = "" {
		query := api.PutQuery{Key: key, Folders: folders[:min(len(folders), pageSize)]}
		for _, file := range files[:min(len(files), pageSize)] {
			query.Files = append(query.Files, file.Path)
		}
		files, folders = files[len(query.Files):], folders[len(query.Folders):]
		answer, err := api.PlanPut.Call(ctx, c, query)
		if err != nil {
			return err
		}
		maps.Copy(p.Existing, answer.Existing)
		p.Kept = append(p.Kept, answer.Kept...)
	}
	return nil
}

// checkLeftovers refuses to put a job's output over one that has other parts.
func (p *putPlan) checkLeftovers(ctx context.Context, c *Client) error {
	var copied, outputs, existing []string
	for _, file := range p.files {
		copied = append(copied, file.Path)
		if _, exists := p.Existing[file.Path]; exists && path.Base(file.Path) == catalog.SuccessMarker {
			outputs = append(outputs, path.Dir(file.Path))
		}
	}
	if len(outputs) == 0 {
		return nil
	}
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: outputs, View: api.ViewTree})
	for _, file := range catalog.FilesOf(listing.Entries) {
		existing = append(existing, file.Path)
	}
	return cmp.Or(err, catalog.CheckLeftovers(copied, existing))
}

// skipEqual drops the files that the mesh has already, and counts them. Without
// force, a file that differs from the mesh's is an error.
func (p *putPlan) skipEqual(ctx context.Context, options PutOptions) (skipped int, err error) {
	equal := make([]bool, len(p.files))
	comparing, ctx := errgroup.WithContext(ctx)
	comparing.SetLimit(parallelOpens)
	for i, file := range p.files {
		existing, exists := p.Existing[file.Path]
		if !exists || options.Force && existing.Size > 0 && existing.Replicas != options.Replicas {
			continue
		}
		comparing.Go(func() (err error) {
			if equal[i], err = hasContent(ctx, file, existing); err == nil && !equal[i] && !options.Force {
				err = catalog.Exists(file.Path)
			}
			return err
		})
	}
	if err := comparing.Wait(); err != nil {
		return 0, err
	}
	differing := p.files[:0]
	for i, file := range p.files {
		if !equal[i] {
			differing = append(differing, file)
		}
	}
	p.files = differing
	return len(equal) - len(differing), nil
}

func hasContent(ctx context.Context, file Source, existing api.Existing) (bool, error) {
	if ctx.Err() != nil || file.Size != existing.Size || existing.Size > 0 && existing.Sum == (catalog.Sum{}) {
		return false, context.Cause(ctx)
	}
	r, err := file.Open(ctx)
	if err != nil {
		return false, err
	}
	defer r.Close()
	defer context.AfterFunc(ctx, func() { _ = r.Close() })() // so that the read fails
	sum, size, err := sumOf(r)
	return size == existing.Size && (size == 0 || sum == existing.Sum), cmp.Or(context.Cause(ctx), err)
}

func sumOf(r io.Reader) (catalog.Sum, int64, error) {
	hash := xxh3.New()
	size, err := io.Copy(hash, r)
	return hash.Sum128().Bytes(), size, err
}
