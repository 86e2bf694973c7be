package streaming

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Limits on what one shipped file, folder or archive may come to.
const (
	maxUnpacked = 32 << 30
	maxEntries  = 1_000_000
	maxLink     = 4 << 10
)

var errTooLarge = fmt.Errorf("it comes to more than the limit of %d GiB or %d files", maxUnpacked>>30, maxEntries)

// unpacker makes files that are read-only and executable, and none outside its root.
type unpacker struct {
	root        *os.Root
	tick        func()
	bytesLeft   int64
	entriesLeft int
}

// entry is a file, folder or link to be made.
type entry struct {
	name string
	mode fs.FileMode
	size int64
	// target is where a symbolic link points, or the entry that a file is a hard link to.
	target  string
	content io.Reader
}

func (u *unpacker) copy(name, from string) error {
	file, size, err := openSized(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return u.add(entry{name: name, size: size, content: file})
}

func openSized(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// unpack goes by the content of an archive, whatever its name.
func (u *unpacker) unpack(from string) error {
	file, size, err := openSized(from)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	head, _ := buffered.Peek(plan.HeadSize) // a short file fails below
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06")) {
		return u.unzip(file, size)
	}
	var content io.Reader = buffered
	if encoding := plan.EncodingOfHead(head); encoding != plan.Plain {
		if content, err = lines.Decompress(encoding, buffered); err != nil {
			return err
		}
	}
	return u.untar(content)
}

func (u *unpacker) untar(content io.Reader) error {
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if err == io.EOF { //nolint:errorlint // a cut stream wraps it
			_, err = io.Copy(io.Discard, io.LimitReader(content, 1<<20)) // the checksum comes after the padding
			return err
		} else if err != nil {
			return fmt.Errorf("it is not a sound zip or tar file: %w", err)
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := u.add(entry{header.Name, header.FileInfo().Mode(), header.Size, header.Linkname, archive}); err != nil {
			return err
		}
	}
}

func (u *unpacker) unzip(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	// A zip file states its sizes, and its reader holds it to them.
	left := uint64(u.bytesLeft)
	for _, member := range archive.File {
		if member.UncompressedSize64 > left || len(archive.File) > u.entriesLeft {
			return errTooLarge
		}
		left -= member.UncompressedSize64
	}
	for _, member := range archive.File {
		if err := u.addZipped(member); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(member *zip.File) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	e := entry{name: member.Name, mode: member.Mode(), size: int64(member.UncompressedSize64), content: content}
	if e.mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, maxLink))
		if e.target = string(target); err != nil {
			return err
		}
	}
	return u.add(e)
}

func (u *unpacker) add(e entry) error {
	if u.entriesLeft--; u.entriesLeft < 0 || e.size > u.bytesLeft {
		return errTooLarge
	}
	u.bytesLeft -= e.size
	if !filepath.IsLocal(e.name) {
		return fmt.Errorf("its entry %q would lie outside its folder", e.name)
	}
	name := path.Clean(e.name)
	if u.tick(); e.mode.IsDir() {
		return u.root.MkdirAll(name, 0o700)
	}
	if err := u.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	_ = u.root.Remove(name) // a later entry replaces an earlier one, if there is any
	switch {
	case e.mode&fs.ModeSymlink != 0:
		return u.root.Symlink(e.target, name)
	case !e.mode.IsRegular():
		return fmt.Errorf("its entry %q is not a file, folder or link", e.name)
	case e.target != "":
		return u.root.Link(e.target, name)
	}
	return u.write(name, e.content)
}

func (u *unpacker) write(name string, content io.Reader) error {
	const step = 16 << 20
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return err
	}
	to := disk.Guarded(file)
	for n := int64(step); n == step && err == nil; u.tick() {
		n, err = io.Copy(to, io.LimitReader(content, step))
	}
	return cmp.Or(err, file.Close())
}

// Pack writes a local folder as an archive, since the files of an input would
// leave out those with names like __init__.py.
func Pack(dir string, to io.Writer) error {
	archive := tar.NewWriter(to)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
}
