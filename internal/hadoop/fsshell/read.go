package fsshell

import (
	"bufio"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/plan"
)

// glimpse is how much of a file -head and -tail show.
const glimpse = 1024

func (s *Shell) eachFile(args []string, do func(hfs.Entry) error) error {
	return s.eachMatch(args, func(e hfs.Entry) error {
		if e.Dir {
			return pathError{e.Shown, isDirectory}
		}
		return do(e)
	})
}

func (s *Shell) cat(args []string) error {
	var files []hfs.Entry
	err := s.eachFile(args, func(e hfs.Entry) error {
		files = append(files, e)
		return nil
	})
	if err != nil {
		return err
	}
	return s.concat(s.out, files)
}

// concat asks the mesh for many files at a time, so that it can read ahead.
func (s *Shell) concat(w io.Writer, files []hfs.Entry) (err error) {
	for len(files) > 0 && err == nil {
		n := slices.IndexFunc(files, hfs.Entry.IsLocal)
		if n == 0 {
			n, err = 1, files[0].CopyTo(w)
		} else {
			if n < 0 {
				n = len(files)
			}
			err = s.Mesh.Concat(w, absolute(files[:n]))
		}
		files = files[n:]
	}
	return err
}

func (s *Shell) head(args []string) error {
	return s.eachFile(args, func(e hfs.Entry) error { return e.Store().Read(s.out, e.Abs, 0, glimpse) })
}

func (s *Shell) tail(args []string) error {
	return s.eachFile(args, func(e hfs.Entry) error { return e.Store().Read(s.out, e.Abs, max(0, e.Size-glimpse), glimpse) })
}

func (s *Shell) text(args []string) error {
	return s.eachFile(args, func(e hfs.Entry) error {
		if e.Size == 0 {
			return nil
		}
		err := s.piped(e.CopyTo, func(r io.Reader) error { return decode(s.out, bufio.NewReaderSize(r, 64<<10), e.Name) })
		if writeErr := s.out.Flush(); writeErr != nil || err == nil {
			return writeErr
		}
		return pathError{e.Shown, err.Error()}
	})
}

type unreadableFormat string

func (f unreadableFormat) Error() string { return "mrnode cannot decode " + string(f) + " files" }

func decode(w io.Writer, r *bufio.Reader, name string) (err error) {
	head, _ := r.Peek(plan.HeadSize) // the copy meets any error again
	encoding, suffix := plan.EncodingOfName(name), strings.ToLower(path.Ext(name))
	var content io.Reader = r
	switch {
	case plan.EncodingOfHead(head) == plan.Gzip:
		content, err = lines.Decompress(plan.Gzip, r)
	case encoding != plan.Plain:
		content, err = lines.Decompress(encoding, r)
	case slices.Contains(hfs.JavaCodecs, suffix):
		err = unreadableFormat(suffix)
	case strings.HasPrefix(string(head), "SEQ\x06"):
		err = unreadableFormat("SequenceFile")
	case strings.HasPrefix(string(head), "Obj\x01"):
		err = unreadableFormat("Avro")
	}
	if err == nil {
		_, err = io.Copy(w, content)
	}
	return err
}

// getmerge takes hidden files too, and no directories below the first.
func (s *Shell) getmerge(args []string) error {
	last := len(args) - 1
	target, err := s.Local().Parse(args[last])
	if err != nil {
		return err
	}
	if there, err := lookUp(target); err != nil {
		return err
	} else if there != nil && there.Dir {
		return pathError{target.Shown, isDirectory}
	}
	var files []hfs.Entry
	err = s.eachMatch(args[:last], func(e hfs.Entry) (err error) {
		children := []hfs.Entry{e}
		if e.Dir {
			children, err = e.Children()
		}
		files = append(files, slices.DeleteFunc(children, func(e hfs.Entry) bool { return e.Dir || e.Size == 0 && s.has("-skip-empty-file") })...)
		return err
	})
	if err != nil || s.failed {
		return err
	}
	if err := target.Store().Mkdir(target.Parent().Abs); err != nil {
		return err
	}
	merge := func(w io.Writer) error { return s.merge(w, files) }
	return s.piped(merge, func(r io.Reader) error { return target.Store().Write(target.Abs, r, true) })
}

func (s *Shell) merge(w io.Writer, files []hfs.Entry) error {
	if !s.has("-nl") {
		return s.concat(w, files)
	}
	for _, file := range files {
		err := file.CopyTo(w)
		if err == nil {
			_, err = io.WriteString(w, "\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
