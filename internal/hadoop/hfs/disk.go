package hfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/job/outdir"
)

// Disk is the Store of this machine. It follows links.
type Disk struct {
	// staging is in the folder that was last written to. If the process is
	// killed, the next one that writes there removes it.
	staging *outdir.Staging
	folder  string
}

func infoOf(stat fs.FileInfo) Info {
	info := Info{Name: stat.Name(), Dir: stat.IsDir(), Modified: stat.ModTime()}
	if !info.Dir {
		info.Size = stat.Size()
	}
	return info
}

// Stat implements Store.
func (*Disk) Stat(path string) (Info, error) {
	stat, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, err
	}
	return infoOf(stat), nil
}

// List implements Store.
func (*Disk) List(dir string) ([]Info, error) {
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

// Measure implements Store.
func (d *Disk) Measure(paths []string) ([]Usage, error) {
	usages := make([]Usage, len(paths))
	for i, path := range paths {
		info, err := d.Stat(path)
		if err == nil {
			err = Entry{Path{store: d, Abs: path}, info}.walk(func(e Entry) error {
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

// Read implements Store.
func (*Disk) Read(w io.Writer, path string, offset, length int64) error {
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

// Write implements Store.
func (d *Disk) Write(path string, r io.Reader, replace bool) error {
	// Writing through a link would empty a file that may be the very one that r reads.
	if target, err := filepath.EvalSymlinks(path); err == nil && replace && !strings.HasPrefix(path, "/dev/") {
		path = target
	}
	// A rename would put a file in the place of such as /dev/stdout.
	if stat, err := os.Lstat(path); err == nil && replace && !stat.Mode().IsRegular() {
		return writeThrough(path, r)
	}
	if err := d.stageIn(filepath.Dir(path)); err != nil {
		return err
	}
	temp := filepath.Join(d.staging.Work, "file")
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

func (d *Disk) stageIn(folder string) (err error) {
	if d.staging == nil || d.folder != folder {
		d.close()
		d.folder = folder
		d.staging, err = outdir.StageIn(folder)
	}
	if err != nil {
		return &fs.PathError{Op: "write in", Path: folder, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return nil
}

func (d *Disk) close() {
	if d.staging != nil {
		d.staging.Remove()
	}
}

func writeThrough(path string, r io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	return errors.Join(err, file.Close())
}

// Mkdir implements Store.
func (*Disk) Mkdir(path string) error { return os.MkdirAll(path, 0o777) }

// RemoveEmpty implements Store.
func (*Disk) RemoveEmpty(dir string) error { return os.Remove(dir) }

// Rename implements Store.
func (*Disk) Rename(from, to string) error { return disk.RenameNoReplace(from, to) }

// Remove implements Store.
func (*Disk) Remove(paths []string, _ bool) error {
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
