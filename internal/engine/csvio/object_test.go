package csvio

import (
	"io"
	"strings"
	"testing"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

func objectsOf(text string, options Options) (string, error) {
	format, err := NewObjectFormat(options)
	if err != nil {
		return "", err
	}
	rows, size := format.NewReader(lines.NewReader("")), int64(len(text))
	err = rows.Start(plan.Split{FileSize: size, Length: size}, func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text[offset : offset+length])), nil
	}, 0)
	var all strings.Builder
	for more := true; more && err == nil; {
		var object string
		more, err = rows.Next(unsafe.Pointer(&object))
		all.WriteString(object)
	}
	return all.String(), err
}

func TestObjects(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff,,\nA, b ,\n1,\t2\x01,\n3,4,5\n": `{"A":"1","b":"2\u0001"}{"A":"3","b":"4","column3":"5"}`,
		",name\n0,bob\n":                        `{"column1":"0","name":"bob"}`,
		"sep=|\na,b|c\n1,2|3\n":                 `{"a,b":"1,2","c":"3"}`,
		"x,\"a\nb\"\n1,2\n":                     `{"x":"1","a\nb":"2"}`,
		"a,a;b\n1,1;2\n":                        `{"a":"1","a;b":"1;2"}`,
		"one\n\"1,2\"\n3\n":                     `{"one":"1,2"}{"one":"3"}`,
		"\n":                                    "",
	} {
		if got, err := objectsOf(text, Options{}); got != want || err != nil {
			t.Errorf("%q: got %s and %v, want %s", text, got, err, want)
		}
	}
	for text, says := range map[string]string{
		"Report\n\na;b\n1;2\n": "if it is a title",
		"a,b,a\n1,2,3\n":       `more than one column is named "a"`,
		"a\"b,c\nd,e\n":        "has a quote",
		"a,b\n1,\xe9\n":        "not UTF-8",
		"a,b\n1\n":             "the row has 1",
	} {
		if got, err := objectsOf(text, Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %s and %v, want %q", text, got, err, says)
		}
	}
	if got, err := objectsOf("one\na;b\n", Options{Separator: ','}); got != `{"one":"a;b"}` || err != nil {
		t.Errorf("with a separator: got %s and %v", got, err)
	}
}
