package main

import (
	"runtime/debug"
	"testing"
)

func TestCommitOf(t *testing.T) {
	clone := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}}
	for _, build := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v0.1.0", clone, "0123456789ab"},
		{"v0.1.1-0.20260102030405-ba9876543210", nil, "ba9876543210"},
		{"v0.1.0", nil, "not recorded"},
		{"(devel)", nil, "not recorded"},
	} {
		if got := commitOf(build.version, build.settings); got != build.want {
			t.Errorf("%s: got %q, want %q", build.version, got, build.want)
		}
	}
}
