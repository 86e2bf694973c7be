package main

import (
	"testing"

	"github.com/mrmesh/mrnode/mr/mrtest"
)

func TestIndex(t *testing.T) {
	result := mrtest.Run(t, index, mrtest.File("", "b.txt", "to be or\nnot to be\n"), mrtest.File("", "a.txt", "be quick\n"))
	if got, want := result.Output(), "be\ta.txt b.txt\nnot\tb.txt\nor\tb.txt\nquick\ta.txt\nto\tb.txt\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
