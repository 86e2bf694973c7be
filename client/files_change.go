package client

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// Mkdir makes folders and their missing parents. One that exists is left alone.
func (c *Client) Mkdir(ctx context.Context, paths ...string) error {
	clean := make([]string, len(paths))
	for i, p := range paths {
		var err error
		if clean[i], err = catalog.CleanPath(p); err != nil {
			return err
		}
	}
	return changeInParts(ctx, c, clean, func(part []string) catalog.Command { return catalog.Command{Mkdir: part} })
}

// RemoveOptions says what Remove may take, and where that goes.
type RemoveOptions struct {
	// Recursive takes folders that are not empty.
	Recursive bool
	// SkipTrash deletes for good.
	SkipTrash bool
	// IgnoreMissing passes over patterns that match nothing.
	IgnoreMissing bool
}

// Remove moves what paths or globs name to the trash, where it stays for a day.
// Running jobs keep their input.
func (c *Client) Remove(ctx context.Context, patterns []string, options RemoveOptions) error {
	// Globs are settled first, so that a retry asks for the very same thing.
	var matches []catalog.Entry
	for _, pattern := range patterns {
		found, err := c.findInPages(ctx, []string{pattern}, api.ViewSelf)
		if err != nil && (!options.IgnoreMissing || !errors.Is(err, ErrNotFound)) {
			return err
		}
		matches = append(matches, found...)
	}
	// Only a folder can be refused, so those go first.
	var folders, files []string
	for _, match := range outermost(matches, func(e catalog.Entry) string { return e.Path }) {
		if match.Folder {
			folders = append(folders, match.Path)
		} else {
			files = append(files, match.Path)
		}
	}
	return changeInParts(ctx, c, append(folders, files...), func(part []string) catalog.Command {
		return catalog.Command{Remove: &catalog.Remove{Paths: part, Recursive: options.Recursive, SkipTrash: options.SkipTrash}}
	})
}

// MoveOptions says how Move treats its destination.
type MoveOptions struct {
	// Force sends what is in the way to the trash.
	Force bool
}

// Move renames a file or a folder to dest. It moves it into dest if that is a
// folder or ends with a slash, and so it does with several and with what a glob
// matches. Missing parents are made. No data is copied.
func (c *Client) Move(ctx context.Context, patterns []string, dest string, options MoveOptions) error {
	target, err := catalog.CleanPath(dest)
	if err != nil {
		return err
	}
	matches, err := c.findInPages(ctx, patterns, api.ViewSelf)
	if err != nil {
		return err
	}
	inside := strings.HasSuffix(dest, "/") || len(matches) != 1 || !names(patterns[0], matches[0].Path)
	if !inside {
		there, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: []string{target}, View: api.ViewSelf, Page: catalog.Page{Limit: 1}})
		if err != nil && wire.KindOf(err) != wire.NotFound {
			return err
		}
		inside = err == nil && there.Entries[0].Path == target && there.Entries[0].Folder
	}
	var steps []catalog.Step
	for _, match := range outermost(matches, func(e catalog.Entry) string { return e.Path }) {
		step := catalog.Step{From: match.Path, To: target}
		if inside {
			step.To = path.Join(target, path.Base(match.Path))
		}
		steps = append(steps, step)
	}
	return c.move(ctx, steps, options.Force)
}

func (c *Client) move(ctx context.Context, steps []catalog.Step, force bool) error {
	// The catalog sees one part at a time, and with force a later one would replace an earlier.
	if err := catalog.CheckSteps(steps); err != nil {
		return err
	}
	return changeInParts(ctx, c, steps, func(part []catalog.Step) catalog.Command {
		return catalog.Command{Move: &catalog.Move{Steps: part, Force: force}}
	})
}

// names reports whether pattern is the path p itself, and not a glob that matches it.
func names(pattern, p string) bool {
	clean, _ := catalog.CleanPath(pattern) // a bad one names nothing
	return clean == p
}

// outermost leaves out each item that lies below another, or has an earlier one's path.
func outermost[T any](items []T, pathOf func(T) string) []T {
	slices.SortStableFunc(items, func(a, b T) int { return catalog.ComparePaths(pathOf(a), pathOf(b)) })
	var kept []T
	for _, item := range items {
		if len(kept) == 0 || !catalog.Within(pathOf(item), pathOf(kept[len(kept)-1])) {
			kept = append(kept, item)
		}
	}
	return kept
}

// changeInParts commits a long list in several entries, so that none is large.
func changeInParts[T any](ctx context.Context, c *Client, items []T, command func([]T) catalog.Command) error {
	for rest := items; len(rest) > 0; {
		done, room := len(items)-len(rest), partBytes
		if _, err := change(ctx, c, command(take(&rest, &room))); err != nil && done > 0 {
			return fmt.Errorf("stopped after %d of %d names: %w", done, len(items), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
