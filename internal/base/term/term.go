// Package term owns how sizes, counts, progress and users' text appear in a terminal.
package term

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, and a flag that reads like 512KiB or 4GB.
type Size int64

func (s Size) String() string {
	if s == 0 {
		return "0" // which pflag takes for no default
	}
	return fmt.Sprint(s)
}

// Format implements fmt.Formatter.
func (s Size) Format(f fmt.State, _ rune) { fmt.Fprint(f, humanize.IBytes(uint64(s))) }

// Type implements pflag.Value.
func (*Size) Type() string { return "SIZE" }

// Set implements pflag.Value.
func (s *Size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return fmt.Errorf("want a size above zero, like 512KiB or 4GB")
	}
	*s = Size(bytes)
	return nil
}

// Count returns "1 file" or "1,200 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Safe escapes whatever in a name could steer a terminal or break a table.
func Safe(text string) string { return escape(text, "") }

// SafeLines is Safe for text that may have lines and tabs.
func SafeLines(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	var out strings.Builder
	for len(text) > 0 {
		if plain := plainPrefix(text); plain != "" {
			out.WriteString(plain)
			text = text[len(plain):]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if invalid || unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// plainPrefix returns the printable ASCII that text starts with, which is nearly all of a log.
func plainPrefix(text string) string {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return text[:i]
		}
	}
	return text
}
