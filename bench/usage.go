package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fields of /proc/PID/stat, counted from the one after the command's name.
const (
	parentField   = 1
	firstCPUField = 11 // user and system time, then those of children that have ended
	residentField = 21
	clockTick     = 10 * time.Millisecond
)

type usage struct {
	cpu      time.Duration
	resident int64
}

// usageOf sums over some processes and all their descendants. It is zero on a
// system without /proc.
func usageOf(roots []int) (total usage) {
	own, children := map[int]usage{}, map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		if pid, parent, used, ok := readStat(path); ok {
			own[pid], children[parent] = used, append(children[parent], pid)
		}
	}
	for todo := slices.Clone(roots); len(todo) > 0; todo = append(todo[1:], children[todo[0]]...) {
		total.cpu += own[todo[0]].cpu
		total.resident += own[todo[0]].resident
	}
	return total
}

// readStat is not ok for a process that has just ended.
func readStat(path string) (pid, parent int, used usage, ok bool) {
	data, err := os.ReadFile(path)
	stat := string(data)
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) <= residentField {
		return 0, 0, usage{}, false
	}
	for _, ticks := range fields[firstCPUField:][:4] {
		used.cpu += time.Duration(number(ticks)) * clockTick
	}
	used.resident = int64(number(fields[residentField])) * int64(os.Getpagesize())
	return number(filepath.Base(filepath.Dir(path))), number(fields[parentField]), used, true
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the kernel wrote them
	return n
}
