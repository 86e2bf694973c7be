package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/creack/pty"
)

// terminal is a command in a pseudo-terminal of its own.
type terminal struct {
	*user
	cmd     *exec.Cmd
	pty     *os.File
	printed output
	drained chan struct{}
}

func (u *user) startInTerminal(columns uint16, env []string, args ...string) *terminal {
	u.Helper()
	t := &terminal{user: u, cmd: exec.Command(mrnodePath, args...), drained: make(chan struct{})}
	t.cmd.Dir, t.cmd.Env = u.dir, slices.Concat(os.Environ(), u.env, []string{"TERM=xterm", "NO_COLOR=", "LC_ALL=C.UTF-8"}, env)
	var err error
	t.pty, err = pty.StartWithSize(t.cmd, &pty.Winsize{Cols: columns, Rows: 24})
	u.check(err)
	u.Cleanup(func() {
		_, _, _ = t.cmd.Process.Kill(), t.cmd.Wait(), t.pty.Close()
	})
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(&t.printed, t.pty) // it ends with an error when the command has gone
	}()
	return t
}

// shows waits until the window's text matches.
func (t *terminal) shows(pattern string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	t.eventually(pattern, func() bool {
		select {
		case <-t.drained:
			t.leaves(-1, "the command to go on")
		default:
		}
		return wanted.MatchString(t.window())
	})
}

// leaves waits for the command's end, and checks its exit code and all that stays in the window.
func (t *terminal) leaves(code int, pattern string) {
	t.Helper()
	<-t.drained
	_ = t.cmd.Wait() // the code tells
	if t.cmd.ProcessState.ExitCode() != code || !regexp.MustCompile(`^`+pattern+`$`).MatchString(t.window()) {
		t.Fatalf("want exit code %d and %s, got %v and:\n%s", code, pattern, t.cmd.ProcessState, t.window())
	}
}

var terminalToken = regexp.MustCompile(`(?s)\x1b\[[?0-9]*[A-Za-z]|.`)

// window plays what was printed as an endless terminal would. A code that it does not know stays as text.
func (t *terminal) window() string {
	rows, row, column := [][]string{nil}, 0, 0
	for _, token := range terminalToken.FindAllString(t.printed.String(), -1) {
		code, isCode := strings.CutPrefix(token, "\x1b[")
		switch {
		case token == "\r":
			column = 0
		case token == "\n":
			if row++; row == len(rows) {
				rows = append(rows, nil)
			}
		case isCode && code == "J":
			rows = append(rows[:row], rows[row][:min(column, len(rows[row]))])
		case isCode && strings.HasSuffix(code, "A"):
			up, _ := strconv.Atoi(strings.TrimSuffix(code, "A"))
			row = max(row-up, 0)
		case isCode && (strings.HasSuffix(code, "m") || strings.HasPrefix(code, "?7")):
		default:
			for len(rows[row]) <= column {
				rows[row] = append(rows[row], " ")
			}
			rows[row][column] = token
			column++
		}
	}
	var lines []string
	for _, cells := range rows {
		lines = append(lines, strings.Join(cells, ""))
	}
	return strings.Join(lines, "\n")
}
