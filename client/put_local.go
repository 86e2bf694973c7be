package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// localFolder is where a folder's contents are looked up. An os.Root is one
// that no link can leave.
type localFolder interface {
	Open(name string) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
}

// unconfined is a localFolder in which links lead anywhere. It is a prefix, and is
// never cleaned, which would drop "link/.." before the link is followed.
type unconfined string

func (u unconfined) Open(name string) (*os.File, error)    { return os.Open(string(u) + name) }
func (u unconfined) Stat(name string) (fs.FileInfo, error) { return os.Stat(string(u) + name) }

// survey lists what a put will make.
type survey struct {
	followLinks bool
	sources     []Source
	roots       []*os.Root
}

func (s *survey) close() {
	for _, root := range s.roots {
		_ = root.Close() // it was only read
	}
}

func (s *survey) addArgument(local string, inside bool) error {
	info, err := os.Stat(local)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", local, errors.Unwrap(err))
	}
	if !info.IsDir() {
		source := localSource(unconfined(""), local, local, info)
		if source.Path = "."; inside {
			source.Path = filepath.Base(local)
		}
		s.sources = append(s.sources, source)
		return nil
	}
	prefix := strings.TrimSuffix(local, "/") + "/"
	var top localFolder = unconfined(prefix)
	if !s.followLinks {
		root, err := os.OpenRoot(local)
		if err != nil {
			return err
		}
		top, s.roots = root, append(s.roots, root)
	}
	return s.addFolder(top, prefix, ".", []fs.FileInfo{info})
}

// addFolder adds the folder dir of top, which the user knows as prefix.
func (s *survey) addFolder(top localFolder, prefix, dir string, above []fs.FileInfo) error {
	names, err := readNames(top, dir)
	if err != nil {
		return cannotRead(prefix+dir, err)
	}
	s.sources = append(s.sources, Source{Path: dir, Folder: true, Origin: prefix + dir})
	for _, name := range names {
		name = path.Join(dir, name)
		switch info, err := top.Stat(name); {
		case len(s.sources) > maxUploadItems:
			return errTooManyNames
		case err != nil:
			return explainStat(prefix, name, err)
		case info.Mode().IsRegular():
			s.sources = append(s.sources, localSource(top, name, prefix+name, info))
		case !info.IsDir():
			return fmt.Errorf("%s is a pipe, socket or device, which is read only when it is named", prefix+name)
		case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			return fmt.Errorf("%s is a link to a folder that contains it", prefix+name)
		default:
			if err := s.addFolder(top, prefix, name, append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

func readNames(top localFolder, dir string) ([]string, error) {
	folder, err := top.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func explainStat(prefix, name string, err error) error {
	target, notLink := os.Readlink(prefix + name)
	if notLink != nil {
		return cannotRead(prefix+name, err)
	}
	if _, err := os.Stat(prefix + name); err != nil {
		return fmt.Errorf("%s is a broken link: %w", prefix+name, errors.Unwrap(err))
	}
	return fmt.Errorf("%s is a link to %s, which is absolute or leaves %s; --follow-links stores what it leads to", prefix+name, target, prefix)
}

func cannotRead(origin string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot read %s: %w", origin, err)
}

func localSource(top localFolder, name, origin string, info fs.FileInfo) Source {
	source := Source{Path: name, Size: info.Size(), Origin: origin, watched: true}
	if !info.Mode().IsRegular() {
		source.Size = -1
	}
	source.Open = func(context.Context) (io.ReadCloser, error) {
		file, err := top.Open(name)
		if err != nil {
			return nil, cannotRead(origin, err)
		}
		before, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if !before.Mode().IsRegular() {
			return file, nil
		}
		return &steadyFile{file: file, origin: origin, before: before}, nil
	}
	return source
}

// steadyFile fails, in place of ending, if the file has changed since it was opened.
type steadyFile struct {
	file   *os.File
	origin string
	before fs.FileInfo
	read   int64
}

func (f *steadyFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	f.read += int64(n)
	// A file that grows fast must not be followed for ever. Some, as in /proc, state no size.
	if overrun := f.before.Size() > 0 && f.read > f.before.Size(); !overrun && !errors.Is(err, io.EOF) {
		return n, err
	}
	after, statErr := f.file.Stat()
	if statErr != nil {
		return 0, statErr
	}
	if after.Size() != f.before.Size() || !after.ModTime().Equal(f.before.ModTime()) {
		return 0, errChanged(f.origin)
	}
	return n, err
}

func (f *steadyFile) Close() error { return f.file.Close() }

func errChanged(origin string) error { return fmt.Errorf("%s changed while it was being read", origin) }

// addFile stores the local file at path, with name as its Path.
func (u *upload) addFile(name, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	source := localSource(unconfined(""), path, path, info)
	source.Path = name
	return u.addSource(source)
}
