package hfs

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// local is this machine's disk. It follows links.
type local struct{}

func infoOf(stat fs.FileInfo) Info {
	info := Info{Name: stat.Name(), Dir: stat.IsDir(), Modified: stat.ModTime()}
	if !info.Dir {
		info.Size = stat.Size()
	}
	return info
}

func (local) Stat(path string) (Info, error) {
	stat, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, err
	}
	return infoOf(stat), nil
}

func (local) List(dir string) ([]Info, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		stat, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil {
			// A broken link is listed, so that whoever needs it fails and nobody else does.
			if stat, err = entry.Info(); err != nil {
				return nil, err
			}
		}
		infos[i] = infoOf(stat)
	}
	return infos, nil
}

func (l local) Measure(paths []string) ([]Usage, error) {
	usages := make([]Usage, len(paths))
	for i, path := range paths {
		info, err := l.Stat(path)
		if err == nil {
			err = Entry{Path{store: l, Abs: path}, info}.Walk(func(e Entry) error {
				usages[i].add(e.Info)
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return usages, nil
}

func (u *Usage) add(info Info) {
	if info.Dir {
		u.Dirs++
	} else {
		u.Files, u.Size, u.Stored = u.Files+1, u.Size+info.Size, u.Stored+info.Size
	}
}

func (local) Read(w io.Writer, path string, offset, length int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if offset > 0 { // a pipe cannot seek at all
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return err
		}
	}
	_, err = io.Copy(w, io.LimitReader(file, length))
	return err
}

func (local) Write(path string, r io.Reader, replace bool) error {
	// A rename would put a file in the place of such as /dev/stdout.
	if stat, err := os.Lstat(path); err == nil && replace && !stat.Mode().IsRegular() {
		return writeThrough(path, r)
	}
	temp := filepath.Join(filepath.Dir(path), ".mrnode-"+rand.Text())
	file, err := disk.Create(temp)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp) }() // it is gone after success
	if _, err := io.Copy(file, r); err != nil {
		file.Abort()
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if replace {
		return os.Rename(temp, path)
	}
	return disk.RenameNoReplace(temp, path)
}

func writeThrough(path string, r io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	return errors.Join(err, file.Close())
}

func (local) Mkdir(path string) error      { return os.MkdirAll(path, 0o777) }
func (local) RemoveEmpty(dir string) error { return os.Remove(dir) }
func (local) Rename(from, to string) error { return disk.RenameNoReplace(from, to) }

func (local) Remove(paths []string, _ bool) error {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
