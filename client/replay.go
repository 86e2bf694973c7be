package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// FailedTask is the task that failed a job.
type FailedTask struct {
	// Job is the job's whole ID, and Label names the task.
	Job, Label string
	// Builtin names the job's code if that is part of mrnode.
	Builtin string

	client *Client
	found  api.Replay
}

// FailedTask finds the task that failed the job whose ID starts with id.
func (c *Client) FailedTask(ctx context.Context, id string) (*FailedTask, error) {
	replay, err := api.ReplayJob.Call(ctx, c, api.ReplayQuery{Job: id, Platform: machine.Platform})
	if err != nil {
		return nil, err
	}
	c.peers.learn(replay.Nodes)
	a := replay.Assignment
	if a.Broken != "" {
		return nil, errors.New(a.Broken)
	}
	return &FailedTask{Job: a.Job, Label: replay.Label, Builtin: a.Builtin, client: c, found: replay}, nil
}

// SaveProgram writes the program that ran the task to a new file.
func (t *FailedTask) SaveProgram(ctx context.Context, path string) error {
	if t.found.Assignment.Program == nil {
		return fmt.Errorf("the mesh has no program of job %s for %s; name its source folder", t.Job, machine.Platform)
	}
	return t.saveFile(ctx, *t.found.Assignment.Program, path, 0o700)
}

// Save copies the task and all of its input into the empty folder dir, for a
// job program's --replay flag. The folder cannot be moved afterwards.
func (t *FailedTask) Save(ctx context.Context, dir string) (err error) {
	if dir, err = disk.Abs(dir); err != nil {
		return err
	}
	a := t.found.Assignment
	order := worker.Order{Task: a.Task, Windows: a.Windows}
	if order.LocalBlocks, err = t.saveBlocks(ctx, dir); err != nil {
		return err
	}
	if order.Side, err = t.saveSideFiles(ctx, dir); err != nil {
		return err
	}
	if order.Task.Sources, err = t.saveSources(ctx, dir); err != nil {
		return err
	}
	if a.WritesPart {
		order.PartPath, order.Transient = filepath.Join(dir, "output"), true
	}
	return worker.Recording{Stages: t.found.Stages, Order: order, WritesShuffle: a.WritesShuffle}.Save(dir)
}

func (t *FailedTask) saveFile(ctx context.Context, file catalog.File, path string, mode os.FileMode) error {
	return writeNew(path, mode, func(w io.Writer) error {
		if file.ETag != "" {
			return copyObject(ctx, s3store.Object{URL: file.Path, Size: file.Size, ETag: file.ETag}, 0, file.Size, w)
		}
		return t.client.stream(ctx, located{files: []catalog.File{file}, blocks: t.found.Assignment.Blocks, nodes: t.found.Nodes}, w)
	})
}

func writeNew(path string, mode os.FileMode, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

// savedBlocks is the input that has been copied into a folder.
type savedBlocks struct {
	dir   string
	paths map[catalog.BlockID]string
}

func (s savedBlocks) add(id catalog.BlockID, fill func(io.Writer) error) error {
	if s.paths[id] != "" {
		return nil
	}
	s.paths[id] = filepath.Join(s.dir, "block-"+strconv.Itoa(len(s.paths)))
	file, err := blockfile.Create(s.paths[id])
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func (t *FailedTask) saveBlocks(ctx context.Context, dir string) (map[catalog.BlockID]string, error) {
	a, saved := t.found.Assignment, savedBlocks{dir, map[catalog.BlockID]string{}}
	for i, window := range a.Windows {
		var err error
		if window.ETag != "" {
			a.Windows[i], err = saved.addObject(ctx, a.Task.Splits[i], window.ETag)
		}
		for _, extent := range slices.Concat(window.Extents, window.Head) {
			if block := a.Block(extent.Block); err == nil {
				err = saved.add(block.ID, func(w io.Writer) error { return t.client.copier.Read(ctx, block, t.found.Nodes, 0, block.Size, w) })
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Task.Splits[i].Path, err)
		}
	}
	return saved.paths, nil
}

// addObject turns what a split may read of an object in S3 into blocks.
func (s savedBlocks) addObject(ctx context.Context, split plan.Split, etag string) (window tracker.Window, err error) {
	object := s3store.Object{URL: split.Path, Size: split.FileSize, ETag: etag}
	cut := func(from, to int64) (extents []catalog.Extent) {
		for ; from < to && err == nil; from += catalog.DefaultBlockSize {
			extent := catalog.Extent{Block: catalog.BlockID{Nonce: uint64(len(s.paths) + 1)}, Length: min(to-from, catalog.DefaultBlockSize)}
			extents = append(extents, extent)
			err = s.add(extent.Block, func(w io.Writer) error { return copyObject(ctx, object, from, extent.Length, w) })
		}
		return extents
	}
	if window.Offset = split.Offset - plan.MaxHeader; window.Offset < plan.MaxHeader {
		window.Offset = 0
	} else {
		window.Head = cut(0, plan.MaxHeader)
	}
	window.Extents = cut(window.Offset, min(split.FileSize, split.Offset+split.Length+plan.MaxRecord+plan.MaxDelimiter))
	return window, err
}

func copyObject(ctx context.Context, object s3store.Object, offset, length int64, w io.Writer) error {
	store, err := s3store.Default()
	if err != nil {
		return err
	}
	return store.Copy(ctx, object, offset, length, w)
}

func (t *FailedTask) saveSideFiles(ctx context.Context, dir string) (map[string][]engine.SideFile, error) {
	side, saved := map[string][]engine.SideFile{}, 0
	for _, name := range slices.Sorted(maps.Keys(t.found.Assignment.Side)) {
		for _, file := range t.found.Assignment.Side[name] {
			path := filepath.Join(dir, fmt.Sprintf("side-%d-%s", saved, filepath.Base(file.Path)))
			if err := t.saveFile(ctx, file, path, 0o600); err != nil {
				return nil, err
			}
			side[name], saved = append(side[name], engine.SideFile{Name: file.Path, Path: path}), saved+1
		}
	}
	return side, nil
}

func (t *FailedTask) saveSources(ctx context.Context, dir string) (all []plan.Source, err error) {
	a := t.found.Assignment
	for i, holding := range a.Holdings {
		path := filepath.Join(dir, "shuffle-"+strconv.Itoa(i))
		err := writeNew(path, 0o600, func(w io.Writer) error {
			sources, err := t.client.peers.bulk(holding.Node).FetchSources(ctx, a, holding, path, w)
			all = append(all, sources...)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("the task's input on node %s: %w", api.NodeName(t.found.Nodes, holding.Node), err)
		}
	}
	a.SortSources(all)
	return all, nil
}
