package chaos

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	maxDifferences = 5
	quotedRecord   = 120
	// Records are summed by hash into this many bins, and only the records of
	// bins that differ are ever held in memory.
	bins = 1 << 16
)

// CompareCounters describes how the counters of a disturbed run differ from
// those wanted. It passes over those that depend on where and how tasks ran.
func CompareCounters(want, got map[string]int64) (differences []string) {
	all := map[string]int64{}
	maps.Copy(all, want)
	maps.Copy(all, got)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		incidental := name == plan.ShuffleBytes || name == plan.ShuffleRemoteBytes || name == plan.SpilledBytes
		if !incidental && want[name] != got[name] {
			differences = append(differences, fmt.Sprintf("counter %s is %d instead of %d", name, got[name], want[name]))
		}
	}
	return differences
}

// CompareOutputs describes the first ways in which the parts in the folder got
// differ from those in want, however each is divided into parts.
func CompareOutputs(want, got string, ordered bool) ([]string, error) {
	wanted, wantErr := summarize(want)
	found, gotErr := summarize(got)
	if err := errors.Join(wantErr, gotErr); err != nil {
		return nil, err
	}
	suspects := map[uint64]bool{}
	for bin := uint64(0); bin < bins && len(suspects) < maxDifferences; bin++ {
		if wanted.sums[bin] != found.sums[bin] {
			suspects[bin] = true
		}
	}
	switch {
	case len(suspects) > 0:
		return unequalRecords(want, got, suspects)
	case ordered && wanted.sequence != found.sequence:
		return []string{"the records are the same, but their order is not"}, nil
	}
	return nil, nil
}

type summary struct {
	sums     []uint64
	sequence xxh3.Uint128
}

func summarize(dir string) (summary, error) {
	sums, sequence := make([]uint64, bins), xxh3.New()
	err := eachRecord(dir, func(record []byte) {
		hash := xxh3.Hash128(record)
		sums[hash.Hi%bins] += hash.Lo
		_, _ = sequence.Write(record) // never fails
	})
	return summary{sums, sequence.Sum128()}, err
}

func unequalRecords(want, got string, suspects map[uint64]bool) (differences []string, err error) {
	counts := map[string][2]int{}
	for side, dir := range []string{want, got} {
		err = errors.Join(err, eachRecord(dir, func(record []byte) {
			if suspects[xxh3.Hash128(record).Hi%bins] {
				count := counts[string(record)]
				count[side]++
				counts[string(record)] = count
			}
		}))
	}
	for _, record := range slices.Sorted(maps.Keys(counts)) {
		if count := counts[record]; count[0] != count[1] && len(differences) < maxDifferences {
			differences = append(differences, fmt.Sprintf("%.*q appears %s instead of %d",
				quotedRecord, strings.TrimSuffix(record, "\n"), term.Count(count[1], "time"), count[0]))
		}
	}
	return differences, err
}

func eachRecord(dir string, visit func([]byte)) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return eachLine(path, visit)
	})
}

func eachLine(path string, visit func([]byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			var rest []byte
			line = bytes.Clone(line)
			rest, err = lines.ReadBytes('\n')
			line = append(line, rest...)
		}
		if len(line) > 0 {
			visit(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
