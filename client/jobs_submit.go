package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/inputs"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// MeshPrefix marks a job's path as one in the mesh. Other paths are local.
const MeshPrefix = "mesh:"

// IsMeshPath reports whether a job's path has MeshPrefix.
func IsMeshPath(path string) bool { return strings.HasPrefix(path, MeshPrefix) }

// Submission is a job whose inputs have been found, and which has yet to be sent.
type Submission struct {
	Spec tracker.Spec
	// Inputs are in input order. Those in the mesh have MeshPrefix.
	Inputs []catalog.File
	// Nodes counts the live nodes.
	Nodes int

	// programs holds the path of each program to upload, by hash.
	programs map[string]string
}

// Prepare finds a job's inputs and checks its output, without changing anything.
// programs has the path of the job's program for each platform, unless it is a built-in.
func (c *Client) Prepare(ctx context.Context, spec tracker.Spec, patterns, excludes []string, programs map[string]string) (*Submission, error) {
	s := &Submission{Spec: spec, programs: map[string]string{}}
	s.Spec.Program.Hashes = map[string]string{}
	for platform, path := range programs {
		hash, err := hashFile(path)
		if err != nil {
			return nil, err
		}
		s.Spec.Program.Hashes[platform], s.programs[hash] = hash, path
	}
	groups := groupByPlace(patterns)
	ground, err := api.PrepareJob.Call(ctx, c, api.JobQuery{
		Inputs:   slices.DeleteFunc(slices.Clone(groups), func(group []string) bool { return !IsMeshPath(group[0]) }),
		Excludes: excludes, Output: spec.Output, Overwrite: spec.Overwrite, Programs: slices.Collect(maps.Keys(s.programs)),
	})
	if err != nil {
		return nil, err
	}
	for _, hash := range ground.Stored {
		delete(s.programs, hash)
	}
	s.Nodes = ground.Nodes
	s.Inputs, err = mergeInputs(groups, excludes, ground.Inputs)
	return s, err
}

// groupByPlace cuts patterns into runs that are all local or all in the mesh.
func groupByPlace(patterns []string) (groups [][]string) {
	for i, pattern := range patterns {
		if i == 0 || IsMeshPath(pattern) != IsMeshPath(patterns[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], pattern)
	}
	return groups
}

func mergeInputs(groups [][]string, excludes []string, stored [][]catalog.File) (files []catalog.File, err error) {
	seen := map[string]bool{}
	add := func(file catalog.File) {
		if !seen[file.Path] {
			seen[file.Path], files = true, append(files, file)
		}
	}
	var local []string
	for _, group := range groups {
		if IsMeshPath(group[0]) {
			for _, file := range stored[0] {
				file.Path = MeshPrefix + file.Path
				add(file)
			}
			stored = stored[1:]
			continue
		}
		// The earlier patterns come along, so that Find sees a file that is spelled two ways.
		local = append(local, group...)
		entries, err := inputs.Find(inputs.Local, local, excludes)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			add(catalog.File{Path: entry.Path, Size: entry.Size})
		}
	}
	return files, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Submit uploads the job's program and local inputs, which get no names in the
// mesh and go when the job ends, and starts the job.
func (c *Client) Submit(ctx context.Context, s *Submission) (err error) {
	submit := tracker.Submit{Spec: s.Spec, Inputs: slices.Clone(s.Inputs)}
	if len(s.programs) > 0 || slices.ContainsFunc(s.Inputs, func(file catalog.File) bool { return !IsMeshPath(file.Path) }) {
		var u *upload
		if u, err = c.openUpload(ctx, PutOptions{Replicas: s.Spec.Replicas}, api.UploadRequest{}); err != nil {
			return err
		}
		defer func() { u.end(err == nil) }()
		if err := u.addJob(&submit, s.programs); err != nil {
			return err
		}
	}
	_, err = api.SubmitJob.Call(ctx, c.tireless(), api.JobSubmission{RequestID: newRequestID(), Submit: submit})
	return err
}

func (u *upload) addJob(submit *tracker.Submit, programs map[string]string) error {
	var local []int
	for i, file := range submit.Inputs {
		if !IsMeshPath(file.Path) {
			if err := u.addFile(file.Path, file.Path); err != nil {
				return err
			}
			local = append(local, i)
		}
	}
	// However few copies the data has, no one node's death should take the program.
	u.sendShared()
	u.options.Replicas = max(u.options.Replicas, catalog.DefaultReplicas)
	for hash, path := range programs {
		if err := u.addFile(hash, path); err != nil {
			return err
		}
	}
	lease, blocks, files, err := u.finish()
	if err != nil {
		return err
	}
	for i, at := range local {
		submit.Inputs[at] = files[i]
	}
	submit.Lease, submit.Blocks, submit.Programs = lease, blocks, files[len(local):]
	return nil
}
