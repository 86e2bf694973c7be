// Package memory owns a task's memory: how its allowance is divided, the
// workspace that the engine's large buffers are cut from, and the arena for
// bytes that user code may keep.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// codeSize is about how much of a program's file becomes resident, and
	// processBase adds the heap that a worker needs before it buffers anything.
	codeSize    = 17 << 20
	processBase = codeSize + 8<<20

	minWorkspace = 64 << 10
	// maxWorkspace keeps offsets within 32 bits. More would not be faster.
	maxWorkspace = 1 << 30

	maxBallast = 32 << 20

	hugePage = 2 << 20
)

// WorkspaceSize returns how much of a task's allowance the engine may use
// outside the Go heap. The rest is for the program, its heap and user code.
func WorkspaceSize(allowance int64) int {
	size := max((allowance-processBase)*2/3, allowance/8)
	return int(min(max(size, minWorkspace), maxWorkspace))
}

// TightenHeapLimit lowers the runtime's memory limit, if the process has one,
// to what the workspace leaves. The runtime cannot see the workspace itself.
func TightenHeapLimit(allowance int64) {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 && allowance > processBase {
		debug.SetMemoryLimit(min(limit, allowance-codeSize-int64(WorkspaceSize(allowance))))
	}
}

// BallastSize returns how much unused heap a task should hold. With next to
// nothing live, the collector would run for every few chunks of input.
func BallastSize(allowance int64) int {
	return int(min(max(allowance-2*processBase, 0)/16, maxBallast))
}

// Workspace is memory outside the Go heap, which costs nothing until it is
// touched. Keeping it from the collector keeps the heap small, so that the
// short-lived chunks of input there stay in cache.
type Workspace struct {
	mapped  []byte
	cleanup runtime.Cleanup
}

// Bytes returns size bytes of unspecified content. They are valid until the
// next call, and while w is reachable.
func (w *Workspace) Bytes(size int) ([]byte, error) {
	if len(w.mapped) == size {
		return w.mapped, nil
	}
	if w.mapped != nil {
		w.cleanup.Stop()
		unmap(w.mapped)
		w.mapped = nil
	}
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes of memory: %w", size, err)
	}
	if size >= 2*hugePage {
		adviseHugePages(mapped)
	}
	w.mapped, w.cleanup = mapped, runtime.AddCleanup(w, unmap, mapped)
	return mapped, nil
}

func unmap(mapped []byte) { _ = unix.Munmap(mapped) } // it fails only for what was never mapped

// Cut splits an area after about size bytes, keeping both parts aligned.
func Cut(area []byte, size int) (front, rest []byte) {
	size = min(size, len(area)) &^ 63
	return area[:size:size], area[size:]
}

// As views an aligned area as a slice of T, which must hold no pointers.
func As[T any](area []byte) []T {
	var zero T
	n := len(area) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(area))), n)
}

// String views b as a string, which changes if b does.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes, which must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Uncleared returns an empty slice with room for size bytes or more. Unlike make,
// it spends no time on zeroing them, which only a Builder knows how to avoid.
func Uncleared(size int) []byte {
	var b strings.Builder
	b.Grow(max(size, 1))
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), b.Cap())[:0]
}

const arenaChunk = 32 << 10

// Arena hands out bytes that are never reused, from chunks that are left to
// the garbage collector.
type Arena struct {
	chunk []byte
	used  int
}

// Copy returns a copy of b with no spare capacity.
func (a *Arena) Copy(b []byte) []byte {
	if len(b) >= len(a.chunk)-a.used {
		if len(b) > arenaChunk/4 {
			return append(Uncleared(len(b)), b...)[:len(b):len(b)]
		}
		a.chunk, a.used = Uncleared(arenaChunk)[:arenaChunk], 0
	}
	start := a.used
	a.used += copy(a.chunk[start:], b)
	return a.chunk[start:a.used:a.used]
}
