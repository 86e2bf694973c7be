package streaming

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/plan"
)

// What a shell exits with.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	// ExitBrokenPipe says that a program wrote to one that had stopped reading.
	ExitBrokenPipe = 128 + int(syscall.SIGPIPE)
)

// What Python says last when it misses a module, or a file in the task's folder.
var (
	missingModule = regexp.MustCompile(`No module named '?(\w+)'?$`)
	missingFile   = regexp.MustCompile(`No such file or directory: '(?:\./)?([^/']+)'$`)
)

type startError struct{ error }

func (e startError) Error() string { return "could not start: " + e.error.Error() }

type exitError struct{ *os.ProcessState }

func (e exitError) Error() string {
	if e.Exited() {
		return fmt.Sprint("exited with code ", e.ExitCode())
	}
	return "was ended by " + e.String()
}

type unreadError struct{ bytes int64 }

func (e unreadError) Error() string {
	return fmt.Sprintf("exited with at least %v of its input unread", term.Size(e.bytes))
}

// explain says which command failed, where, how, and why if that can be told.
func (j *job) explain(task *plan.Task, role string, step Step, err error, stderr string) error {
	message := fmt.Sprintf("%s failed on %s: it %v", step.label(role), describePlace(task), err)
	if cause := j.cause(role, step, err, stderr); cause != "" {
		message += "\n" + cause
	}
	if stderr != "" {
		message += "\n" + plan.StderrQuote + "\n" + stderr
	}
	return errors.New(message)
}

func describePlace(task *plan.Task) string {
	if len(task.Splits) == 0 {
		return fmt.Sprintf("partition %d of %d", task.Index, task.Tasks)
	}
	split := task.Splits[0]
	place := fmt.Sprintf("%q, in the split of bytes %d to %d", split.Path, split.Offset, split.Offset+split.Length)
	if split.Take > 0 {
		place = fmt.Sprintf("%q, in the split of lines %d to %d", split.Path, split.Before+split.Skip+1, split.Before+split.Skip+split.Take)
	}
	if more := len(task.Splits) - 1; more > 0 {
		place += " or " + term.Count(more, "later split")
	}
	return place
}

func (j *job) cause(role string, step Step, err error, stderr string) string {
	exit := 0
	if exited, is := errors.AsType[exitError](err); is {
		exit = exited.ExitCode()
	} else if _, is := errors.AsType[startError](err); is {
		exit, stderr = exitNotFound, err.Error()
	}
	words, inShell := step.Words(), step.Shell != ""
	for _, word := range words {
		if slices.Contains(j.Unshipped, word) && strings.Contains(stderr, path.Base(word)) && saysMissing(exit, stderr) {
			return j.folder.notShipped(word, inShell)
		}
		if cause := j.folder.savedWrongly(word, exit, stderr); cause != "" && exit != 0 {
			return cause
		}
	}
	if len(words) > 0 && j.folder.lacksInterpreter(words[0]) {
		return words[0] + " has no #! line, so a shell has run it; add one, or name its interpreter in the command"
	}
	if cause := missedByPython(stderr, shipFlag(inShell)); cause != "" && exit != 0 {
		return cause
	}
	switch _, unread := errors.AsType[unreadError](err); {
	case exit != 0 && slices.ContainsFunc(step.Argv, isShellOperator):
		return `as in Hadoop, no shell runs the command; for a pipe or a redirection, write 'sh -c "..."'`
	case exit == exitNotFound:
		return fmt.Sprintf("a program was not found; it must be installed where the task runs, or be shipped with %s", shipFlag(inShell))
	case unread && (inShell || role == "mapper"):
		return "if it is meant to stop early, add " + option(inShell, "--allow-unread", "-D stream.minRecWrittenToEnableSkip_=0")
	case exit == ExitBrokenPipe && inShell:
		return "a program in its pipeline stopped reading early, as head does; if it is meant to, add --allow-unread"
	case exit == 1 && stderr == "" && slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "grep") }):
		return "grep exits with 1 when no line matches; to accept that, add " + option(inShell, "--allow-exit 1", "-D stream.non.zero.exit.is.failure=false")
	}
	return ""
}

func isShellOperator(word string) bool {
	return slices.Contains([]string{"|", "||", "&&", "<", ">"}, word)
}

func missedByPython(stderr, shipFlag string) string {
	if found := missingModule.FindStringSubmatch(stderr); found != nil {
		return fmt.Sprintf("if %s is a module of yours, ship its file or folder with %s; otherwise install it where the task runs", found[1], shipFlag)
	}
	if found := missingFile.FindStringSubmatch(stderr); found != nil {
		return fmt.Sprintf("the task's folder has only what was shipped; if %s is a file of yours, ship it with %s", found[1], shipFlag)
	}
	return ""
}

func saysMissing(exit int, stderr string) bool {
	stderr = strings.ToLower(stderr)
	return exit == exitNotFound || slices.ContainsFunc([]string{"no such file", "cannot open", "can't open", "cannot find"},
		func(phrase string) bool { return strings.Contains(stderr, phrase) })
}

func (f *folder) notShipped(word string, inShell bool) string {
	name := path.Base(word)
	if f.has(name) {
		return fmt.Sprintf("%s is shipped as %s; call it that in the command", word, name)
	}
	cause := fmt.Sprintf("%s was not shipped with the job, so the task's folder does not have it; add %s %[1]s", word, shipFlag(inShell))
	if path.Clean(word) != name {
		cause += " and call it " + name
	}
	return cause
}

// option speaks the front end's language. Only Hadoop's has no shell.
func option(inShell bool, ours, hadoops string) string {
	if inShell {
		return ours
	}
	return hadoops
}

func shipFlag(inShell bool) string { return option(inShell, "--file", "-files") }

// savedWrongly tells if an editor has spoiled the named script. Python does not
// mind CRLF itself, so that is blamed only where it can have done the harm.
func (f *folder) savedWrongly(name string, exit int, stderr string) string {
	first := f.firstLine(name)
	harmed := exit == exitCannotRun || exit == exitNotFound || path.Ext(name) == ".sh" ||
		strings.Contains(stderr, "\r") || strings.Contains(stderr, `\r'`)
	switch {
	case strings.HasSuffix(first, "\r") && harmed:
		return name + " was saved with Windows line ends (CRLF); save it with LF, or run dos2unix on it"
	case strings.HasPrefix(first, "\ufeff#!") && !strings.Contains(stderr, "Traceback"):
		return name + " starts with a byte-order mark, which hides its #! line; save it as UTF-8 without one"
	}
	return ""
}

func (f *folder) lacksInterpreter(name string) bool {
	first := f.firstLine(name)
	return path.Ext(name) != ".sh" && f.has(name) && !strings.HasPrefix(first, "#!") && !strings.Contains(first, "\x00")
}

// firstLine is empty for a name that is no file in the task's folder.
func (f *folder) firstLine(name string) string {
	if !f.has(name) {
		return ""
	}
	file, err := os.Open(filepath.Join(f.work, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4<<10)) // without it there is only no hint
	first, _, _ := strings.Cut(string(head), "\n")
	return first
}
