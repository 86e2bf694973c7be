// Package fsshell owns "hadoop fs": its verbs, with the output, the messages and
// the exit codes that scripts written for Hadoop expect.
package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

// The exit codes.
const (
	exitFailed = 1
	ExitUsage  = 255
)

const many = math.MaxInt

// Shell runs one verb.
type Shell struct {
	hfs.Namespace
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	ctx    context.Context
	verb   string
	flags  []string
	out    *bufio.Writer
	failed bool
}

type verb struct {
	name string
	// flags are those that it takes, with a colon after one that has a value.
	flags, operands string
	least, most     int
	run             func(s *Shell, args []string) error
}

// The mesh decides on threads and buffers itself, so -d, -l, -t and -q change nothing.
const copyFlags = "-f -d -l -t: -q:"

var verbs = []verb{
	{"cat", "-ignoreCrc", "<src> ...", 1, many, (*Shell).cat},
	{"copyFromLocal", copyFlags, "<localsrc> ... <dst>", 1, many, (*Shell).put},
	{"copyToLocal", "-f -ignoreCrc -t: -q:", "<src> ... <localdst>", 1, many, (*Shell).get},
	{"count", "-h -v", "<path> ...", 1, many, (*Shell).count},
	{"cp", copyFlags, "<src> ... <dst>", 2, many, (*Shell).cp},
	{"du", "-s -h -v -x", "<path> ...", 0, many, (*Shell).du},
	{"get", "-f -ignoreCrc -t: -q:", "<src> ... <localdst>", 1, many, (*Shell).get},
	{"getmerge", "-nl -skip-empty-file", "<src> ... <localdst>", 2, many, (*Shell).getmerge},
	{"head", "", "<file>", 1, 1, (*Shell).head},
	{"ls", "-C -d -h -q -R -t -S -r", "[<path> ...]", 0, many, (*Shell).ls},
	{"mkdir", "-p", "<path> ...", 1, many, (*Shell).mkdir},
	{"mv", "", "<src> ... <dst>", 2, many, (*Shell).mv},
	{"put", copyFlags, "<localsrc> ... <dst>", 1, many, (*Shell).put},
	{"rm", "-f -r -R -skipTrash", "<src> ...", 1, many, (*Shell).rm},
	{"rmdir", "--ignore-fail-on-non-empty", "<dir> ...", 1, many, (*Shell).rmdir},
	{"tail", "", "<file>", 1, 1, (*Shell).tail},
	{"test", "-d -e -f -s -z", "<path>", 1, 1, (*Shell).test},
	{"text", "-ignoreCrc", "<src> ...", 1, many, (*Shell).text},
	{"touchz", "", "<path> ...", 1, many, (*Shell).touchz},
}

var deprecated = map[string][]string{"-lsr": {"-ls", "-R"}, "-rmr": {"-rm", "-r"}, "-dus": {"-du", "-s"}}

// usageError is a command line that is wrong whatever the files are.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run carries out a command line such as "-ls /", and returns its exit code.
func (s *Shell) Run(ctx context.Context, args []string) int {
	s.ctx = ctx
	if len(args) == 0 {
		printUsage(s.Stderr, verbs)
		return ExitUsage
	}
	typed := args[0]
	if typed == "-help" || typed == "-usage" || typed == "--help" {
		printUsage(s.Stdout, verbs)
		return 0
	}
	s.verb = strings.TrimPrefix(typed, "-")
	if instead, old := deprecated[typed]; old {
		fmt.Fprintf(s.Stderr, "%s: DEPRECATED: Please use '%s' instead.\n", s.verb, strings.Join(instead, " "))
		args = slices.Concat(instead, args[1:])
	}
	at := slices.IndexFunc(verbs, func(v verb) bool { return "-"+v.name == args[0] })
	if at < 0 {
		fmt.Fprintf(s.Stderr, "%s: Unknown command, or one that mrnode does not support\n", term.Safe(typed))
		printUsage(s.Stderr, verbs)
		return ExitUsage
	}
	err := s.run(verbs[at], args[1:])
	if ctx.Err() != nil && (err != nil || s.failed) {
		s.report(context.Cause(ctx))
		return jobcli.ExitInterrupted
	}
	if _, bad := errors.AsType[usageError](err); bad {
		fmt.Fprintf(s.Stderr, "%s: %s\n", typed, term.Safe(err.Error()))
		printUsage(s.Stderr, verbs[at:at+1])
		return ExitUsage
	}
	if !errors.Is(err, syscall.EPIPE) { // the reader has all that it wants
		s.report(err)
	}
	if s.failed {
		return exitFailed
	}
	return 0
}

func (s *Shell) run(v verb, args []string) error {
	s.out = bufio.NewWriterSize(stoppableWriter{s.ctx, s.Stdout}, 64<<10)
	known := strings.Fields(v.flags)
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-" {
		flag := args[0]
		if args = args[1:]; flag == "--" {
			break
		}
		if slices.Contains(known, flag+":") && len(args) > 0 {
			args = args[1:]
		} else if !slices.Contains(known, flag) {
			return usagef("Illegal option %s", flag)
		}
		s.flags = append(s.flags, flag)
	}
	if len(args) < v.least {
		return usagef("Not enough arguments: expected %d but got %d", v.least, len(args))
	} else if len(args) > v.most {
		return usagef("Too many arguments: expected %d but got %d", v.most, len(args))
	}
	err := v.run(s, args)
	if flushErr := s.out.Flush(); err == nil {
		err = flushErr
	}
	return err
}

func printUsage(w io.Writer, verbs []verb) {
	for i, v := range verbs {
		line := "-" + v.name
		for flag := range strings.FieldsSeq(v.flags) {
			line += " [" + strings.Replace(flag, ":", " <n>", 1) + "]"
		}
		if line += " " + v.operands; len(verbs) == 1 {
			fmt.Fprintln(w, "Usage: hadoop fs [generic options]", line)
			return
		}
		if i == 0 {
			fmt.Fprintln(w, "Usage: hadoop fs [generic options]")
		}
		fmt.Fprintf(w, "\t[%s]\n", line)
	}
}

func (s *Shell) has(flag string) bool { return slices.Contains(s.flags, flag) }

// report prints an error, if there is one, and makes the command fail in the end.
func (s *Shell) report(err error) {
	if err != nil {
		_ = s.out.Flush() // run reports that
		fmt.Fprintf(s.Stderr, "%s: %s\n", s.verb, term.Safe(err.Error()))
		s.failed = true
	}
}

// pathError is what is wrong with one path. The command goes on to the others.
type pathError struct{ path, problem string }

func (e pathError) Error() string { return "`" + e.path + "': " + e.problem }

const (
	noSuchFile  = "No such file or directory"
	fileExists  = "File exists"
	isDirectory = "Is a directory"
	notDir      = "Is not a directory"
)

// each calls do for every item. It stops at an error that is not about the item,
// such as a mesh that does not answer.
func each[T any](s *Shell, items []T, do func(T) error) error {
	for _, item := range items {
		err := do(item)
		if err != nil && !concernsOnePath(err) {
			return err
		}
		s.report(err)
	}
	return nil
}

func concernsOnePath(err error) bool {
	_, ours := errors.AsType[pathError](err)
	_, local := errors.AsType[*fs.PathError](err)
	return ours || local && !errors.Is(err, syscall.EPIPE) || slices.Contains([]wire.Kind{wire.Invalid, wire.NotFound, wire.Exists}, wire.KindOf(err))
}

// expand returns what the arguments match, and reports those that match nothing.
func (s *Shell) expand(names hfs.Namespace, args []string) (entries []hfs.Entry, err error) {
	err = each(s, args, func(arg string) error {
		matches, err := glob(names, arg)
		if err == nil && len(matches) == 0 {
			return pathError{arg, noSuchFile}
		}
		entries = append(entries, matches...)
		return err
	})
	return entries, err
}

func glob(names hfs.Namespace, arg string) ([]hfs.Entry, error) {
	p, err := names.Parse(arg)
	if err != nil {
		return nil, err
	}
	return p.Glob()
}

// eachMatch calls do for all that the arguments match.
func (s *Shell) eachMatch(args []string, do func(hfs.Entry) error) error {
	entries, err := s.expand(s.Namespace, args)
	if err != nil {
		return err
	}
	return each(s, entries, do)
}

// lookUp returns nil if there is nothing at p.
func lookUp(p hfs.Path) (*hfs.Entry, error) {
	entry, err := p.Stat()
	if hfs.IsMissing(err) {
		return nil, nil
	}
	return &entry, err
}

// checkParent refuses to make p where its directory is missing.
func checkParent(p hfs.Path) error {
	parent, err := lookUp(p.Parent())
	if err == nil && (parent == nil || !parent.Dir) {
		return pathError{p.Shown, noSuchFile + ": `" + p.URI() + "'"}
	}
	return err
}
