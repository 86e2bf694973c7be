package client

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// TrashItem is a removed file or folder, under the path that it had.
type TrashItem struct {
	// ID is shared by the items that were removed together. Later ones are greater.
	ID uint64 `json:"id"`
	Usage
	Removed time.Time `json:"removed"`
	Expires time.Time `json:"expires"`
}

// Trash is what the mesh keeps for a day without a name.
type Trash struct {
	Items []TrashItem `json:"items"`
	// Unfinished is the bytes that interrupted puts have stored.
	Unfinished int64 `json:"unfinished_bytes"`
}

// ListTrash returns, oldest first, what was removed from a path or from below
// it, or what matches a glob. It looks inside removed folders.
func (c *Client) ListTrash(ctx context.Context, pattern string) (Trash, error) {
	listed, err := api.ListTrash.Call(ctx, c, pattern)
	trash := Trash{Items: make([]TrashItem, len(listed.Items)), Unfinished: listed.Unfinished}
	for i, item := range listed.Items {
		removed := time.Unix(0, item.Removed)
		trash.Items[i] = TrashItem{ID: uint64(item.ID), Usage: item.Usage, Removed: removed, Expires: removed.Add(catalog.TrashTerm)}
	}
	return trash, err
}

// RestoreOptions says what comes out of the trash, and where it goes.
type RestoreOptions struct {
	// ID, if set, chooses among items that had the same path. The default is the latest.
	ID uint64
	// To, if set, takes the place of the path that is asked for. For a glob or
	// several paths, it is the folder that the items go into.
	To string
	// Force sends what is in the way to the trash.
	Force bool
}

// Restore brings back the items that ListTrash gives for patterns, and returns them.
// Without Force, a folder is merged with one that has its path.
func (c *Client) Restore(ctx context.Context, patterns []string, options RestoreOptions) ([]TrashItem, error) {
	var items []TrashItem
	for _, pattern := range patterns {
		trash, err := c.ListTrash(ctx, pattern)
		if err != nil {
			return nil, err
		}
		found := slices.DeleteFunc(trash.Items, func(item TrashItem) bool { return options.ID != 0 && item.ID != options.ID })
		if len(found) == 0 && options.ID != 0 {
			return nil, wire.Errorf(wire.NotFound, "%s is not in the trash with the ID %d", pattern, options.ID)
		} else if len(found) == 0 {
			return nil, wire.Errorf(wire.NotFound, "%s is not in the trash", pattern)
		}
		items = append(items, found...)
	}
	slices.SortStableFunc(items, func(a, b TrashItem) int { return cmp.Compare(b.ID, a.ID) })
	items = outermost(items, func(item TrashItem) string { return item.Path })
	steps := make([]catalog.Step, len(items))
	for i, item := range items {
		to, err := restoredPath(item.Path, patterns, options.To)
		if err != nil {
			return nil, err
		}
		steps[i] = catalog.Step{Trash: catalog.Removal(item.ID), From: item.Path, To: to}
	}
	if options.Force {
		return items, c.move(ctx, steps, true)
	}
	return items, c.merge(ctx, steps)
}

func (c *Client) merge(ctx context.Context, steps []catalog.Step) error {
	var merged []catalog.Step
	for page := range slices.Chunk(steps, pageSize) {
		more, err := api.PlanMerge.Call(ctx, c, page)
		if err != nil {
			return err
		}
		merged = append(merged, more...)
	}
	return c.move(ctx, merged, false)
}

func restoredPath(from string, patterns []string, to string) (string, error) {
	if to == "" {
		return from, nil
	}
	target, err := catalog.CleanPath(to)
	asked, _ := catalog.CleanPath(patterns[0]) // the leader has checked it
	if len(patterns) > 1 || !catalog.Within(from, asked) || from == asked && strings.HasSuffix(to, "/") {
		return path.Join(target, path.Base(from)), err
	}
	return path.Join(target, relativeTo(asked, from)), err
}

// EmptyTrash deletes for good all that is in the trash, and what interrupted puts have stored.
func (c *Client) EmptyTrash(ctx context.Context) error {
	_, err := change(ctx, c, catalog.Command{EmptyTrash: &struct{}{}})
	return err
}
