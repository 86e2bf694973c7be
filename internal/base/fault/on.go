//go:build faults

package fault

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Enabled says whether this build has fault hooks.
const Enabled = true

var (
	controlDir = os.Getenv(DirVariable)
	unguarded  = strings.Split(os.Getenv(UnguardedVariable), ",")
)

// Point marks a place where a test may crash, stall or fail the process.
func Point(name string) error {
	if controlDir == "" {
		return nil
	}
	trigger := filepath.Join(controlDir, name)
	action, err := os.ReadFile(trigger)
	if err != nil || len(action) == 0 {
		return nil
	}
	_ = os.WriteFile(trigger+FiredSuffix, action, 0o600) // the test fails if it is missing
	switch string(action) {
	case Crash:
		if os.Remove(trigger) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	case Stall:
		for err == nil {
			time.Sleep(10 * time.Millisecond)
			_, err = os.Stat(trigger)
		}
	case DiskFull:
		return fmt.Errorf("%s: %w", name, syscall.ENOSPC)
	}
	return nil
}

// Unguarded reports whether a test has switched the named safeguard off, to
// prove that its absence is noticed.
func Unguarded(name string) bool { return slices.Contains(unguarded, name) }

var drops struct {
	sync.Mutex
	read    time.Time
	percent map[int]int
}

// DropPacket reports whether a packet to this address is to be lost.
func DropPacket(to net.Addr) bool {
	udp, ok := to.(*net.UDPAddr)
	if !ok || controlDir == "" {
		return false
	}
	drops.Lock()
	defer drops.Unlock()
	if time.Since(drops.read) > 20*time.Millisecond {
		drops.read, drops.percent = time.Now(), map[int]int{}
		rules, _ := os.ReadFile(filepath.Join(controlDir, DropFile)) // no file, no rules
		for line := range strings.Lines(string(rules)) {
			var port, percent int
			if _, err := fmt.Sscan(line, &port, &percent); err == nil {
				drops.percent[port] = percent
			}
		}
	}
	return rand.IntN(100) < max(drops.percent[udp.Port], drops.percent[0])
}
