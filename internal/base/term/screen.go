package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	redrawInterval = 100 * time.Millisecond
	// A terminal that does not know its size is taken for this.
	defaultColumns, defaultRows = 80, 24

	eraseBelow = "\r\x1b[J"
	// With wrapping off, a line takes one row however wide its characters turn out.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// Screen is the one writer of a terminal. It keeps a changing Frame below what
// is written through it. Any goroutine may call it.
//
// The cursor rests on an empty line above the frame, and only what lies below
// the cursor is ever erased. So neither a resized window nor what the terminal
// echoes, such as ^C, can make it erase the wrong lines.
type Screen struct {
	out io.Writer
	// fd is negative unless out is a terminal that can move its cursor.
	fd    int
	style style

	mu      sync.Mutex
	frame   func() Frame
	timer   *time.Timer
	drawn   string
	midLine bool
}

// NewScreen returns a Screen on w, which need not be a terminal.
func NewScreen(w io.Writer) *Screen {
	s := &Screen{out: w, fd: -1}
	if fd, is := terminalOf(w); is && os.Getenv("TERM") != "dumb" {
		s.fd, s.style = fd, styleOfEnvironment()
	}
	return s
}

func terminalOf(w io.Writer) (fd int, is bool) {
	file, is := w.(*os.File)
	if !is {
		return 0, false
	}
	fd = int(file.Fd())
	_, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
	return fd, err == nil
}

// Live reports whether the Screen can show frames.
func (s *Screen) Live() bool { return s.fd >= 0 }

// Show keeps drawing what frame returns, until Clear. Frame must not call the Screen.
func (s *Screen) Show(frame func() Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frame = frame; s.Live() && s.timer == nil {
		s.timer = time.AfterFunc(0, s.redraw)
	}
}

// Clear takes the frame away.
func (s *Screen) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	s.frame, s.timer = nil, nil
	s.draw("")
}

// Write puts p above the frame.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(p) == 0 {
		return 0, nil
	}
	if s.midLine = p[len(p)-1] != '\n'; s.drawn == "" {
		return s.out.Write(p)
	}
	if s.midLine {
		s.drawn = ""
	}
	// One write, so that the frame does not flicker.
	if _, err := io.WriteString(s.out, eraseBelow+string(p)+s.drawn); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Screen) redraw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.draw(s.render())
		s.timer.Reset(redrawInterval)
	}
}

func (s *Screen) draw(text string) {
	if text == s.drawn {
		return
	}
	if s.drawn = text; s.midLine {
		s.midLine = false
		fmt.Fprintln(s.out)
	}
	fmt.Fprint(s.out, eraseBelow+text)
}

// render returns what draws the frame and then puts the cursor back.
func (s *Screen) render() string {
	// In the background, the lines below the cursor are the shell's.
	if owner, err := unix.IoctlGetInt(s.fd, unix.TIOCGPGRP); err == nil && owner != unix.Getpgrp() {
		return ""
	}
	columns, rows := defaultColumns, defaultRows
	if size, err := unix.IoctlGetWinsize(s.fd, unix.TIOCGWINSZ); err == nil && size.Col > 0 && size.Row > 0 {
		columns, rows = int(size.Col), int(size.Row)
	}
	lines := s.frame().lines(s.style, columns-1)
	if lines = lines[:min(len(lines), rows-1)]; len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("%s\n%s%s\r\x1b[%dA", wrapOff, strings.Join(lines, "\n"), wrapOn, len(lines))
}
