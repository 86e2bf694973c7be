package main

import (
	"testing"

	"github.com/mrmesh/mrnode/mr/mrtest"
)

func TestVisits(t *testing.T) {
	result := mrtest.Run(t, visits, mrtest.Input(`ann,2024-05-01T09:40:00Z
bob,2024-05-01T12:00:00Z
ann,2024-05-01T15:00:00Z
ann,2024-05-01T09:00:00Z
ann,2024-05-01T09:20:00Z
`))
	if got, want := result.Output(), "ann\t2\nbob\t1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
