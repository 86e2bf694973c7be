package fsshell

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
)

// leastSizeWidth is the width of the column of sizes in a listing of small files.
const leastSizeWidth = 10

func orHome(args []string) []string {
	if len(args) == 0 {
		return []string{"."}
	}
	return args
}

func (s *Shell) ls(args []string) error {
	entries, err := s.expand(s.Namespace, orHome(args))
	if err != nil {
		return err
	}
	opens := func(e hfs.Entry) bool { return e.Dir && !s.has("-d") }
	for len(entries) > 0 && err == nil {
		// Files that follow each other are measured together.
		n := 1
		if opens(entries[0]) {
			err = s.listDir(entries[0])
		} else {
			for n < len(entries) && !opens(entries[n]) && entries[n].IsLocal() == entries[0].IsLocal() {
				n++
			}
			err = s.listEntries(entries[:n], false)
		}
		entries = entries[n:]
	}
	return err
}

func (s *Shell) listDir(dir hfs.Entry) error {
	children, err := dir.Children()
	if err != nil || len(children) == 0 {
		return err
	}
	if !s.has("-R") && !s.has("-C") {
		fmt.Fprintf(s.out, "Found %d items\n", len(children))
	}
	if s.has("-t") {
		slices.SortStableFunc(children, func(a, b hfs.Entry) int { return b.Modified.Compare(a.Modified) })
	} else if s.has("-S") {
		slices.SortStableFunc(children, func(a, b hfs.Entry) int { return cmp.Compare(b.Size, a.Size) })
	}
	if s.has("-r") {
		slices.Reverse(children)
	}
	return s.listEntries(children, s.has("-R"))
}

// listEntries shows the same owner and permissions for all, since the mesh has none.
func (s *Shell) listEntries(entries []hfs.Entry, deep bool) error {
	usages, err := measure(slices.DeleteFunc(slices.Clone(entries), func(e hfs.Entry) bool { return e.Dir }))
	if err != nil {
		return err
	}
	width := leastSizeWidth
	for _, e := range entries {
		width = max(width, len(s.size(e.Size)))
	}
	for _, e := range entries {
		mode, copies := "drwxr-xr-x", "-"
		if !e.Dir {
			mode, copies, usages = "-rw-r--r--", strconv.FormatInt(copiesOf(e, usages[0]), 10), usages[1:]
		}
		if !s.has("-C") {
			modified := cmp.Or(e.Modified, time.Unix(0, 0)).Format("2006-01-02 15:04")
			fmt.Fprintf(s.out, "%s %3s %s supergroup %*s %s ", mode, copies, term.Safe(s.User), width, s.size(e.Size), modified)
		}
		if _, err = fmt.Fprintln(s.out, term.Safe(e.Shown)); err == nil && deep && e.Dir {
			err = s.listDir(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copiesOf(file hfs.Entry, usage hfs.Usage) int64 {
	switch {
	case usage.Size > 0:
		return usage.Stored / usage.Size
	case file.IsLocal():
		return 1
	}
	return catalog.DefaultReplicas
}

// measure takes entries of one store.
func measure(entries []hfs.Entry) ([]hfs.Usage, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return entries[0].Store().Measure(absolute(entries))
}

func absolute(entries []hfs.Entry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Abs
	}
	return paths
}

// size writes a number, with -h as in "120.6 K".
func (s *Shell) size(n int64) string {
	if !s.has("-h") || n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	const prefixes = "KMGTPE"
	at, unit := 0, int64(1024)
	for ; at+1 < len(prefixes) && float64(n)/float64(unit) >= 1023.95; at++ {
		unit *= 1024
	}
	if n%unit == 0 {
		return fmt.Sprintf("%d %c", n/unit, prefixes[at])
	}
	// Java rounds a half up, where Go's formatting rounds it to even.
	tenths := int64(float64(n)/float64(unit)*10 + 0.5)
	return fmt.Sprintf("%d.%d %c", tenths/10, tenths%10, prefixes[at])
}

func (s *Shell) du(args []string) error {
	var rows [][3]string
	if s.has("-v") {
		rows = append(rows, [3]string{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"})
	}
	err := s.eachMatch(orHome(args), func(e hfs.Entry) (err error) {
		entries := []hfs.Entry{e}
		if e.Dir && !s.has("-s") {
			if entries, err = e.Children(); err != nil {
				return err
			}
		}
		usages, err := measure(entries)
		for i, usage := range usages {
			rows = append(rows, [3]string{s.size(usage.Size), s.size(usage.Stored), entries[i].Shown})
		}
		return err
	})
	var widths [2]int
	for _, row := range rows {
		widths = [2]int{max(widths[0], len(row[0])), max(widths[1], len(row[1]))}
	}
	for _, row := range rows {
		fmt.Fprintf(s.out, "%-*s  %-*s  %s\n", widths[0], row[0], widths[1], row[1], term.Safe(row[2]))
	}
	return err
}

func (s *Shell) count(args []string) error {
	const row = "%12s %12s %18s %s\n"
	if s.has("-v") {
		fmt.Fprintf(s.out, row, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	return s.eachMatch(args, func(e hfs.Entry) error {
		usages, err := measure([]hfs.Entry{e})
		for _, u := range usages {
			fmt.Fprintf(s.out, row, s.size(int64(u.Dirs)), s.size(int64(u.Files)), s.size(u.Size), term.Safe(e.Shown))
		}
		return err
	})
}

func (s *Shell) test(args []string) error {
	if len(s.flags) == 0 {
		return usagef("No test flag given")
	} else if len(s.flags) > 1 {
		return usagef("Only one test flag is allowed")
	}
	p, err := s.Parse(args[0])
	if err != nil {
		return err
	}
	matches, err := p.Glob()
	if err == nil && len(matches) == 0 && p.IsGlob() {
		return pathError{args[0], noSuchFile}
	}
	s.failed = len(matches) == 0 || slices.ContainsFunc(matches, func(e hfs.Entry) bool {
		return s.has("-d") && !e.Dir || s.has("-f") && e.Dir || s.has("-s") && e.Size == 0 || s.has("-z") && e.Size > 0
	})
	return err
}
