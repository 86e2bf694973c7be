//go:build contention

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"
)

// With this tag, which "go run ./bench -contention" sets, each process keeps its
// mutex and block profiles in TMPDIR. It saves them as it goes, since workers and
// nodes end by being killed.
func init() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(int(10 * time.Microsecond))
	role := "worker"
	if len(os.Args) > 1 {
		role = os.Args[1]
	}
	go func() {
		for range time.Tick(200 * time.Millisecond) {
			for _, kind := range []string{"mutex", "block"} {
				path := filepath.Join(os.TempDir(), fmt.Sprintf("%s.%s.%d.pprof", role, kind, os.Getpid()))
				var profile bytes.Buffer
				if pprof.Lookup(kind).WriteTo(&profile, 0) == nil && os.WriteFile(path+".new", profile.Bytes(), 0o600) == nil {
					_ = os.Rename(path+".new", path) // the benchmark notices if there is none
				}
			}
		}
	}()
}
