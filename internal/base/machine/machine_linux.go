package machine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func totalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only on a bad pointer
	total := int64(info.Totalram) * int64(info.Unit)
	limits := []string{"/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory.max"}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without cgroups there is no limit
	for line := range strings.Lines(string(groups)) {
		if group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::"); unified {
			for ; len(group) > 1; group = path.Dir(group) {
				limits = append(limits, path.Join("/sys/fs/cgroup", group, "memory.max"))
			}
		}
	}
	for _, file := range limits {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total
}

func loadAverage() float64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only on a bad pointer
	return float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT)
}

// UsageOf describes a process, or returns the zero Usage if it cannot.
func UsageOf(pid int) Usage {
	const stateField, residentField = 0, 21 // counted from after the command's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= residentField {
		return Usage{}
	}
	pages, _ := strconv.ParseInt(string(fields[residentField]), 10, 64)
	return Usage{Resident: pages * int64(os.Getpagesize()), Stopped: string(fields[stateField]) == "T"}
}

// SacrificeFirst asks the kernel to kill this process before others when memory runs out.
func SacrificeFirst(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0) // only a preference
}

// AdoptOrphans makes this process the parent of any descendant that loses its
// own, so that KillDescendants still finds it.
func AdoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // in every kernel that Go supports
}

// KillDescendants kills all that a process has started, even what has left its group.
func KillDescendants(pid int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is sound
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread has ended
		for field := range strings.FieldsSeq(string(children)) {
			// Stopped first, so that it starts no more while its own are found.
			if child, err := strconv.Atoi(field); err == nil && unix.Kill(child, unix.SIGSTOP) == nil {
				KillDescendants(child)
				_ = unix.Kill(child, unix.SIGKILL)
			}
		}
	}
}

// EndOwnDescendants kills and reaps until this process has no child. One pass
// can miss an orphan that is adopted meanwhile.
func EndOwnDescendants() {
	const patience = 5 * time.Second // for one that is stuck in the kernel
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		} else if pid == 0 {
			KillDescendants(os.Getpid())
			time.Sleep(time.Millisecond)
		}
	}
}
