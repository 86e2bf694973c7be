package main

import (
	"bytes"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// repeatsOfKey is how often a prefixed or long key comes, on average.
const repeatsOfKey = 4

// appendHex appends n random digits.
func appendHex(b []byte, r *rng, n int) []byte {
	var x uint64
	for i := range n {
		if i%16 == 0 {
			x = r.next()
		}
		b, x = append(b, "0123456789abcdef"[x&15]), x>>4
	}
	return b
}

// inOrder returns records whose keys count up or down.
func inOrder(step int) func(*rng, int) func([]byte) []byte {
	return func(r *rng, size int) func([]byte) []byte {
		record, key := records(r, size), 5_000_000_000
		return func(b []byte) []byte {
			b, key = record(b), key+step
			pad(b[:0], key, 10)
			return b
		}
	}
}

// equal: the same word of 99 bytes on every line.
func equal(r *rng, _ int) func([]byte) []byte {
	line := appendHex(nil, r, 99)
	return func(b []byte) []byte { return append(b, line...) }
}

// keys returns lines of one word, which has so many bytes that all share and then so many of its own.
func keys(shared, own int) func(*rng, int) func([]byte) []byte {
	return func(r *rng, size int) func([]byte) []byte {
		prefix, salt := appendHex(nil, r, shared), r.next()
		return func(b []byte) []byte {
			key := rng(salt + uint64(r.intn(size/(shared+own)/repeatsOfKey+1)))
			return appendHex(append(b, prefix...), &key, own)
		}
	}
}

// distinct: a word of 32 bytes that never comes again.
func distinct(r *rng, _ int) func([]byte) []byte {
	return func(b []byte) []byte { return appendHex(b, r, 32) }
}

// bigValues: 16 key bytes, TAB, and 1 MiB.
func bigValues(r *rng, _ int) func([]byte) []byte {
	return func(b []byte) []byte { return appendHex(append(appendHex(b, r, 16), '\t'), r, 1<<20) }
}

// hotVisits: half of the visits go to one URL.
func hotVisits(r *rng, size int) func([]byte) []byte {
	visit := visits(r, size)
	var line []byte
	return func(b []byte) []byte {
		if r.intn(2) == 0 {
			return visit(b)
		}
		line = visit(line[:0])
		address, rest, _ := bytes.Cut(line, []byte(","))
		rest = rest[bytes.IndexByte(rest, ','):]
		return append(append(append(b, address...), ",http://popular.example/front/page"...), rest...)
	}
}

// nonASCII: text with Cyrillic letters of two bytes for a to m, and Chinese ones of three for the rest.
func nonASCII(r *rng, size int) func([]byte) []byte {
	next := text(r, size)
	var line []byte
	return func(b []byte) []byte {
		line = next(line[:0])
		for _, c := range line {
			switch {
			case c == ' ':
				b = append(b, c)
			case c <= 'm':
				b = utf8.AppendRune(b, 'а'+rune(c-'a'))
			default:
				b = utf8.AppendRune(b, '一'+rune(c-'a'))
			}
		}
		return b
	}
}

// goSource: the lines of Go's own source, over and over, so it depends on the release.
// It leaves out those that engines would not all read alike.
func goSource(*rng, int) func([]byte) []byte {
	var all []string
	root := filepath.Join(build.Default.GOROOT, "src") + "/"
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") {
			return err
		}
		data, err := os.ReadFile(path)
		for line := range strings.SplitSeq(string(data), "\n") {
			if len(line) < 64<<10 && !strings.ContainsFunc(line, isOdd) {
				all = append(all, line)
			}
		}
		return err
	})
	if err != nil {
		fail(fmt.Errorf("gen: read Go's source: %w", err))
	}
	n := -1
	return func(b []byte) []byte {
		n++
		return append(b, all[n%len(all)]...)
	}
}

func isOdd(c rune) bool { return c == utf8.RuneError || c != '\t' && unicode.IsControl(c) }
