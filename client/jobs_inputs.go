package client

import (
	"fmt"
	"strings"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/inputs"
	"github.com/mrmesh/mrnode/internal/wire"
)

// MeshPrefix marks a job's path as one in the mesh. Other paths are local.
const MeshPrefix = "mesh:"

// IsMeshPath reports whether a job's path has [MeshPrefix].
func IsMeshPath(path string) bool { return strings.HasPrefix(path, MeshPrefix) }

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

// meshGroups returns the runs of every input that the leader has to match.
func meshGroups(inputs [][]string) (groups [][]string) {
	for _, patterns := range inputs {
		for _, group := range groupByPlace(patterns) {
			if IsMeshPath(group[0]) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// inputFinder merges local files with the leader's matches of meshGroups.
type inputFinder struct {
	excludes []string
	stored   [][]catalog.File
}

// find returns the next input's files in input order. Those in the mesh have MeshPrefix.
func (f *inputFinder) find(patterns []string) (files []catalog.File, err error) {
	seen := map[string]bool{}
	add := func(file catalog.File) {
		if !seen[file.Path] {
			seen[file.Path], files = true, append(files, file)
		}
	}
	var local []string
	for _, group := range groupByPlace(patterns) {
		if IsMeshPath(group[0]) {
			for _, file := range f.stored[0] {
				file.Path = MeshPrefix + file.Path
				add(file)
			}
			f.stored = f.stored[1:]
			continue
		}
		// The earlier patterns come along, so that Find sees a file that is spelled two ways.
		local = append(local, group...)
		entries, err := inputs.Find(inputs.Local, local, f.excludes)
		if wire.KindOf(err) == wire.NotFound {
			return nil, fmt.Errorf("%w; a path is local unless it starts with %s", err, MeshPrefix)
		} else if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			add(catalog.File{Path: entry.Path, Size: entry.Size})
		}
	}
	return files, nil
}
