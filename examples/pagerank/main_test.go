package main

import (
	"testing"

	"github.com/mrmesh/mrnode/mr/mrtest"
)

func TestTwoRounds(t *testing.T) {
	result := mrtest.Run(t, pageRank, mrtest.Input("a\tb c\nb\tc\nc\ta\n"), mrtest.Param("rounds", 2))
	if got, want := result.Output(), "a\t1361250\nb\t575000\nc\t1063750\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
