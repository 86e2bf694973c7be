package main

import (
	"path/filepath"
	"testing"
)

func TestASideFileThatChangesFailsAnEmbeddedJob(t *testing.T) {
	u := newUser(t)
	u.write("table", "before\n")
	u.fails(1, "table changed while", "stream", "-i", weatherPath, "-o", "out", "--file", "table",
		"--mapper", "cat; echo after >> '"+filepath.Join(u.dir, "table")+"'")
	u.equal(u.list("."), "table")
}
