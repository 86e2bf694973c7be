package inputs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Local is this machine's disk.
var Local Tree = localTree{}

type localTree struct{}

func (localTree) Stat(path string) (Info, error) {
	stat, err := os.Lstat(path)
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, err
	}
	link := stat.Mode()&fs.ModeSymlink != 0
	if link {
		if stat, err = os.Stat(path); err != nil {
			return Info{unreadable: wire.Errorf(wire.NotFound, "input %q is a broken link: %v", path, errors.Unwrap(err))}, nil
		}
	}
	info := Info{Dir: stat.IsDir(), Size: stat.Size(), Modified: stat.ModTime().UnixNano(), link: link}
	if !stat.IsDir() && !stat.Mode().IsRegular() {
		info.unreadable = wire.Errorf(wire.Invalid,
			"input %q is a pipe, socket or device; a job may read its input more than once, so save it to a file first", path)
	}
	return info, nil
}

func (localTree) ReadDir(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func (localTree) resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// Not filepath.Abs, which would drop "link/.." before the link is followed.
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	return filepath.EvalSymlinks(path)
}
