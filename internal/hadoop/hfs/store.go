// Package hfs owns what Hadoop's paths mean: which of them are in the mesh and
// which are local, how globs match, and which files a job reads.
package hfs

import (
	"errors"
	"io"
	"io/fs"
	"time"
)

// Info describes a file or a directory.
type Info struct {
	Name     string
	Dir      bool
	Size     int64
	Modified time.Time
}

// Usage is what a file, or a directory with all below it, takes up.
type Usage struct {
	Files, Dirs int
	// Stored counts every copy.
	Size, Stored int64
}

// Store is a tree of files. Its paths are clean and absolute, and never globs.
type Store interface {
	// Stat returns fs.ErrNotExist for a path that names nothing.
	Stat(path string) (Info, error)
	// List returns what a directory holds, in any order.
	List(dir string) ([]Info, error)
	// Measure returns one Usage for each path.
	Measure(paths []string) ([]Usage, error)
	// Read writes up to length bytes of a file to w, from offset on.
	Read(w io.Writer, path string, offset, length int64) error
	// Write stores what r gives as a file, which appears whole or not at all.
	Write(path string, r io.Reader, replace bool) error
	// Mkdir also makes missing parents.
	Mkdir(path string) error
	// Rename fails if to exists.
	Rename(from, to string) error
	// Remove takes away all that lies below the paths too.
	Remove(paths []string, skipTrash bool) error
	// RemoveEmpty fails if the directory holds anything.
	RemoveEmpty(dir string) error
}

// IsMissing reports whether err says that a path names nothing.
func IsMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
