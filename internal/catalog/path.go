package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// The limits of a path and of each name in it, in bytes.
const (
	maxPath = 4096
	maxName = 255
)

// CleanPath returns the one spelling of a mesh path that the catalog accepts:
// absolute, without the optional prefix "mesh:", and with no idle slash or dot.
func CleanPath(p string) (string, error) {
	if p == "" {
		return "", wire.Errorf(wire.Invalid, "a mesh path is empty")
	}
	p = strings.TrimPrefix(p, "mesh:")
	if scheme, _, isURL := strings.Cut(p, "://"); isURL && !strings.Contains(scheme, "/") {
		return "", wire.Errorf(wire.Invalid, "%.200q is a URL, where a path in the mesh is wanted", p)
	}
	if slices.Contains(strings.Split(p, "/"), "..") {
		return "", wire.Errorf(wire.Invalid, `%.200q: a mesh path cannot contain ".."`, p)
	}
	p = path.Clean("/" + p)
	return p, CheckPath(p)
}

// CheckPath refuses any path that CleanPath would not return.
func CheckPath(p string) error {
	switch {
	case len(p) > maxPath:
		return wire.Errorf(wire.Invalid, "%.60q...: a mesh path is limited to %d bytes", p, maxPath)
	case strings.ContainsFunc(p, unicode.IsControl):
		return wire.Errorf(wire.Invalid, "%q: a mesh path cannot contain control characters", p)
	case !path.IsAbs(p) || path.Clean(p) != p:
		return wire.Errorf(wire.Invalid, "%q is not a clean, absolute mesh path", p)
	}
	for name := range strings.SplitSeq(p, "/") {
		if len(name) > maxName {
			return wire.Errorf(wire.Invalid, "%.60q...: a name is limited to %d bytes", name, maxName)
		}
	}
	return nil
}

// Within reports whether p is dir or lies below it.
func Within(p, dir string) bool {
	rest, ok := strings.CutPrefix(p, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// ComparePaths orders paths as a walk meets them: a folder, all that lies below
// it, and only then the next name.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}
