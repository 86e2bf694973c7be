package wire

import (
	"errors"
	"fmt"
)

// Kind says what a caller can do about an error.
type Kind string

// The kinds of error.
const (
	Failed      Kind = "failed"
	Invalid     Kind = "invalid" // the request itself is wrong
	NotFound    Kind = "not found"
	Exists      Kind = "exists"
	Corrupt     Kind = "corrupt"     // stored bytes fail their checksum
	Unavailable Kind = "unavailable" // try again, here or at another peer
)

// Error lets errors.Is look for a kind.
func (k Kind) Error() string { return string(k) }

// Error is an error that keeps its kind across the log and the network. Its
// message is written for the user.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool { return target == e.Kind }

// Errorf returns an *Error.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the *Error in err's chain, Failed if there is
// none, and "" for nil.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Kind
	}
	return Failed
}

// Flatten returns err's kind and whole message in a form that can be encoded.
func Flatten(err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{Kind: KindOf(err), Message: err.Error()}
}
