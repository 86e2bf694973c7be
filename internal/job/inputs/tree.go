// Package inputs owns the meaning of a job's input patterns: which files they
// name, and in what order. The rules are the same on a local disk and in a mesh.
package inputs

// Tree is a hierarchy of files with slash-separated paths. For a path that does
// not exist, its methods return fs.ErrNotExist or an error of kind wire.NotFound.
type Tree interface {
	// Stat describes what is at path, following links.
	Stat(path string) (Info, error)
	// ReadDir returns the names in a folder, in any order.
	ReadDir(path string) ([]string, error)
}

// Info describes a file or a folder.
type Info struct {
	Dir  bool
	Size int64
	// Modified is in Unix nanoseconds.
	Modified int64

	link bool
	// unreadable says why something that exists cannot be an input.
	unreadable error
}

// Entry is an input file.
type Entry struct {
	// Path is spelled as the pattern that found it was.
	Path string
	Size int64
	// Modified is in Unix nanoseconds.
	Modified int64
}

// linkedTree is a Tree in which a file may have several paths.
type linkedTree interface {
	// resolve returns the same path for every spelling of a file.
	resolve(path string) (string, error)
}
