package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrmesh/mrnode/internal/job/profiles"
)

const (
	// contentionTag has each process of mrnode keep ROLE.KIND.PID.pprof up to date in TMPDIR.
	contentionTag   = "contention"
	contentionSlots = "32"
)

// saveContention adds up the profiles of each role and kind.
func (b *bench) saveContention() error {
	paths, _ := filepath.Glob(filepath.Join(b.scratch, "*.pprof")) // the pattern is valid
	if len(paths) == 0 {
		return errors.New("no process of mrnode ran for long enough to leave a profile")
	}
	if err := os.MkdirAll(b.contention, 0o777); err != nil {
		return err
	}
	sumName := func(path string) string {
		return strings.Join(strings.Split(filepath.Base(path), ".")[:2], ".") + ".pprof"
	}
	for _, same := range groupBy(paths, sumName) {
		var sum profiles.Sum
		for _, path := range same {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			sum.Add(data)
		}
		target := filepath.Join(b.contention, sumName(same[0]))
		data, count, err := sum.Encode()
		if err := errors.Join(err, os.WriteFile(target, data, 0o666)); err != nil {
			return err
		}
		log.Printf("of %d processes: go tool pprof -top -cum %s", count, target)
	}
	return nil
}
