package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestStatusForPeople(t *testing.T) {
	u, _ := newMeshUser(t)
	printed := u.ok("status")
	want := regexp.MustCompile(`^NODE +ADDRESS +STATE +ROLE +TASKS +LOAD +MEMORY +STORED +DISK FREE +ZONE\n` +
		`([abc] +127\.0\.0\.1:\d+ +alive +(leader|voter) +\d+/\d+ .*\n){3}\n` +
		`[\d,]+ blocks?, \d+ short of copies, \d+ missing\n.* may fail.*\n$`)
	if !want.MatchString(printed) || strings.Count(printed, "leader") != 1 {
		t.Errorf("status printed:\n%s", printed)
	}
}
