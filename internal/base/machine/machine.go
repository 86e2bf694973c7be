// Package machine owns what mrnode knows of the computer that it runs on.
package machine

import (
	"runtime"
	"runtime/debug"
)

// Platform is this build's system and processor, as in "linux/amd64".
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// Build returns the version that the Go toolchain gave this program.
func Build() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}

// Load returns the machine's load average over a minute, divided by its cores.
func Load() float64 { return loadAverage() / float64(runtime.NumCPU()) }

// Slots returns the default number of attempts to run at once: one for each
// core that this process may use.
func Slots() int { return runtime.GOMAXPROCS(0) }

// Memory returns the default budget for jobs: half of what this process may
// use, which leaves the rest to cache their files.
func Memory() int64 { return totalMemory() / 2 }

// Usage is what a process is doing.
type Usage struct {
	// Resident is in bytes.
	Resident int64
	// Stopped says that a signal has frozen it.
	Stopped bool
}
