package main

import (
	"testing"

	"github.com/mrmesh/mrnode/mr/mrtest"
)

func TestTopWords(t *testing.T) {
	result := mrtest.Run(t, topWords, mrtest.Input("d c b a\nd c b\nd\n"), mrtest.Param("n", 2))
	if got, want := result.Output(), "3\td\n2\tb\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
