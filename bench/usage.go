package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Fields of /proc/PID/stat, counted from the one after the command's name.
const (
	firstCPUField = 11 // user and system time, then those of children that have ended
	residentField = 21
	clockTick     = 10 * time.Millisecond
)

type usage struct {
	cpu      time.Duration
	resident int64
}

// usageOf sums over some processes and all their descendants. It is zero for one
// that has ended, and on a system without /proc.
func usageOf(pids []int) (total usage) {
	for _, pid := range pids {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		stat := string(data)
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if len(fields) <= residentField {
			continue
		}
		for _, ticks := range fields[firstCPUField:][:4] {
			total.cpu += time.Duration(number(ticks)) * clockTick
		}
		below := usageOf(childrenOf(pid))
		total.cpu += below.cpu
		total.resident += below.resident + int64(number(fields[residentField]))*int64(os.Getpagesize())
	}
	return total
}

func childrenOf(pid int) (children []int) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		list, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "task", thread.Name(), "children"))
		for child := range strings.FieldsSeq(string(list)) {
			children = append(children, number(child))
		}
	}
	return children
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the kernel wrote them
	return n
}

// watchMemory samples the resident bytes of some processes and their descendants,
// less often as time goes on. stop returns the most that it saw.
func watchMemory(pids []int) (stop func() int64) {
	done, peaks := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		for start := time.Now(); ; {
			select {
			case <-done:
				peaks <- peak
				return
			case <-time.After(min(2*time.Millisecond+time.Since(start)/10, 50*time.Millisecond)):
				peak = max(peak, usageOf(pids).resident)
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-peaks
	}
}
