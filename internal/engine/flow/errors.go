package flow

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

const (
	maxMessage = 2000
	maxFrames  = 20
)

func shorten(message string) string {
	if len(message) > maxMessage {
		return strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return message
}

// stepError is a failure of user code, with its step and the record at hand.
type stepError struct {
	context string
	err     error
}

func (e *stepError) Unwrap() error { return e.err }

func (e *stepError) Error() string {
	if p, ok := e.err.(*panicError); ok { //nolint:errorlint // only Catch's own error is already short
		return e.context + ": " + p.Error()
	}
	return e.context + ": " + shorten(e.err.Error())
}

func (a *Attempt) explain() error {
	if a.failed == nil {
		return a.err
	}
	context := a.failed.Label
	if a.place != nil {
		context += " failed on " + a.place()
	}
	return &stepError{context: context, err: a.err}
}

// Abort is a panic value that Catch turns into Err itself.
type Abort struct{ Err error }

type panicError struct{ message, stack string }

func (e *panicError) Error() string { return "panic: " + e.message + e.stack }

// Catch calls f and turns its panic into an error, with the frames of user code.
func Catch(f func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case Abort:
			err = value.Err
		default:
			err = &panicError{message: shorten(fmt.Sprint(value)), stack: panicStack()}
		}
	}()
	f()
	return nil
}

// panicStack lists the user's frames between a panic and Catch. If there are
// none, the fault is the engine's, and it lists those.
func panicStack() string {
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var users, all []string
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "/flow.Catch") {
			break
		}
		if strings.HasPrefix(frame.Function, "runtime.") {
			continue
		}
		line := fmt.Sprintf("\n\t%s\n\t\t%s:%d", frame.Function, frame.File, frame.Line)
		if all = append(all, line); !isEngine(frame.File) {
			users = append(users, line)
		}
	}
	if len(users) == 0 {
		users = all
	}
	return strings.Join(users[:min(len(users), maxFrames)], "")
}

// isEngine goes by file, because an inlined closure is named after its caller.
func isEngine(file string) bool {
	_, self, _, _ := runtime.Caller(0)
	engine := path.Dir(path.Dir(self))
	api := path.Join(path.Dir(path.Dir(engine)), "mr")
	return !strings.HasSuffix(file, "_test.go") && (strings.HasPrefix(file, engine+"/") || path.Dir(file) == api)
}
