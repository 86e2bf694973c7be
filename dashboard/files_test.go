package dashboard

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWindowsOfAPreviewAddUpToTheFile(t *testing.T) {
	for name, file := range map[string]string{
		"lines":         strings.Repeat("a line of text\r\n", 9000),
		"one long line": strings.Repeat("€", 40_000),
		"no last break": strings.Repeat("x\n", textWindow/2) + "y",
	} {
		var all strings.Builder
		for from := int64(0); from < int64(len(file)); {
			window := newExcerpt([]byte(file[from:min(int(from)+textWindow+1, len(file))]), from)
			midLine := window.To < int64(len(file)) && strings.Contains(file, "\n") && !strings.HasSuffix(window.Text, "\n")
			if window.Binary || window.To <= from || midLine || !utf8.ValidString(window.Text) {
				t.Fatalf("%s: a bad window from %d to %d", name, from, window.To)
			}
			all.WriteString(window.Text)
			from = window.To
		}
		if all.String() != file {
			t.Errorf("%s: the windows differ from the file", name)
		}
	}
}

func TestBinaryDataIsShownInHexadecimal(t *testing.T) {
	got := newExcerpt([]byte("0123456789abcdef\x00<b>"), 4096)
	if !got.Binary || got.To != 4116 || !strings.Contains(got.Text, "\n00001010  00 3c 62 3e") {
		t.Errorf("%+v", got)
	}
}
