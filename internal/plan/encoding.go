package plan

import (
	"bytes"
	"path"
	"strings"
)

// Encoding is how a file's bytes must be decoded before records show.
type Encoding string

// The encodings. Only Plain files can be split.
const (
	Plain   Encoding = ""
	Gzip    Encoding = "gzip"
	Bzip2   Encoding = "bzip2"
	Zstd    Encoding = "zstd"
	Deflate Encoding = "deflate" // with zlib's framing, and known only by its name
	UTF16   Encoding = "UTF-16"
)

// HeadSize is how much of a file's start EncodingOfHead needs.
const HeadSize = 10

// EncodingOfName returns the compression that a file's suffix promises.
func EncodingOfName(name string) Encoding {
	switch strings.ToLower(path.Ext(name)) {
	case ".gz", ".gzip":
		return Gzip
	case ".bz2":
		return Bzip2
	case ".zst", ".zstd":
		return Zstd
	case ".deflate":
		return Deflate
	}
	return Plain
}

// EncodingOfHead returns the encoding that a file's first bytes announce.
func EncodingOfHead(head []byte) Encoding {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b\x08"):
		return Gzip
	case starts("\x28\xb5\x2f\xfd"):
		return Zstd
	case starts("BZh") && len(head) >= HeadSize && string(head[4:HeadSize]) == "1AY&SY":
		return Bzip2
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return UTF16
	}
	return Plain
}

// MustReadWhole reports whether a file has to go to one map in one piece.
func MustReadWhole(name string, head []byte) bool {
	return EncodingOfName(name) != Plain || EncodingOfHead(head) != Plain
}

// SplitsFiles reports whether a reader that starts in the middle of a file can
// find the next record. It cannot when the delimiter overlaps itself, as "\n\n"
// does: where the records in a run of them start depends on all that came before.
func (c Config) SplitsFiles() bool {
	for n := 1; n < len(c.Delimiter); n++ {
		if strings.HasSuffix(c.Delimiter, c.Delimiter[:n]) {
			return false
		}
	}
	return true
}
