package hfs

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// Namespace gives paths their meaning.
type Namespace struct {
	Mesh *Mesh
	Disk *Disk
	// User has /user/NAME for a home, where relative paths in the mesh start.
	User string
	// LocalDefault makes paths without a scheme local, as fs.defaultFS=file:/// does.
	LocalDefault bool
}

// Close lets go of what the stores hold.
func (n Namespace) Close() {
	n.Mesh.close()
	n.Disk.close()
}

// Path is a place in a Store, where there may be nothing.
type Path struct {
	// Abs is clean and absolute. Shown is spelled as the user began it.
	Abs, Shown string

	scheme string // what Shown has before the path itself
	store  Store
	home   string // empty for a local path
}

// Entry is a Path that exists.
type Entry struct {
	Path
	Info
}

// uriSyntax takes a colon for the end of a scheme only if a slash follows it, so
// that a name may hold one.
var uriSyntax = regexp.MustCompile(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]*):(//[^/]*)?(/.*)?$`)

// Parse reads a path or a URI. Any host in an hdfs:// URI stands for the mesh.
func (n Namespace) Parse(text string) (Path, error) {
	if text == "" {
		return Path{}, errors.New("a path is empty")
	}
	isLocal, prefix, name := n.LocalDefault, "", text
	if m := uriSyntax.FindStringSubmatch(text); m != nil && m[2]+m[3] != "" {
		prefix, name = m[1]+":"+m[2], "/"+m[3]
		switch scheme := strings.ToLower(m[1]); {
		case scheme == "hdfs" || scheme == "mesh":
			isLocal = false
		case scheme != "file":
			return Path{}, fmt.Errorf("`%s': the scheme %q is not supported, only hdfs (the mesh) and file", text, m[1])
		case m[2] != "" && m[2] != "//" && m[2] != "//localhost":
			return Path{}, fmt.Errorf("`%s' names a host; a local path has three slashes, as in file:///tmp", text)
		default:
			isLocal = true
		}
	}
	name = path.Clean(name)
	p := Path{Abs: name, Shown: prefix + name, scheme: prefix, store: n.Disk}
	if !isLocal {
		p.store, p.home = n.Mesh, path.Join("/user", n.User)
	}
	if path.IsAbs(name) {
		return p, nil
	}
	var err error
	base := p.home
	if isLocal {
		base, err = disk.Abs(".")
	}
	p.Abs = path.Join(base, name)
	return p, err
}

// Local returns the namespace in which paths without a scheme are local.
func (n Namespace) Local() Namespace {
	n.LocalDefault = true
	return n
}

// Store returns the store that p is in.
func (p Path) Store() Store { return p.store }

// IsLocal reports whether p is on this machine's disk.
func (p Path) IsLocal() bool { return p.home == "" }

// IsHome reports whether p is the user's home in the mesh.
func (p Path) IsHome() bool { return p.Abs == p.home }

// URI returns p with its scheme.
func (p Path) URI() string {
	if p.IsLocal() {
		return "file://" + p.Abs
	}
	return "hdfs://" + p.Abs
}

// Child returns the path of name inside p.
func (p Path) Child(name string) Path {
	p.Abs = path.Join(p.Abs, name)
	if p.Shown == "." {
		p.Shown = name
	} else {
		p.Shown = strings.TrimSuffix(p.Shown, "/") + "/" + name
	}
	return p
}

// Parent returns the directory that p is in, shown as a URI.
func (p Path) Parent() Path {
	p.Abs = path.Dir(p.Abs)
	p.Shown, p.scheme = p.URI(), ""
	return p
}

// Stat describes what is at p. The user's home exists before anybody makes it.
func (p Path) Stat() (Entry, error) {
	info, err := p.store.Stat(p.Abs)
	if IsMissing(err) && p.IsHome() {
		info, err = Info{Name: path.Base(p.Abs), Dir: true}, nil
	}
	return Entry{p, info}, err
}

// Children returns what a directory holds, by name.
func (p Path) Children() ([]Entry, error) {
	infos, err := p.store.List(p.Abs)
	if IsMissing(err) && p.IsHome() {
		return nil, nil
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	entries := make([]Entry, len(infos))
	for i, info := range infos {
		entries[i] = Entry{p.Child(info.Name), info}
	}
	return entries, err
}

// CopyTo writes the content of a file to w.
func (p Path) CopyTo(w io.Writer) error { return p.store.Read(w, p.Abs, 0, math.MaxInt64) }

// walk visits e and then all that lies below it.
func (e Entry) walk(visit func(Entry) error) error {
	if err := visit(e); err != nil || !e.Dir {
		return err
	}
	children, err := e.Children()
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := child.walk(visit); err != nil {
			return err
		}
	}
	return nil
}
