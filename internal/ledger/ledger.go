// Package ledger owns the replicated state as a whole: the tracker and the
// catalog, the log entries that change them, and their snapshot. It is as pure
// as they are.
package ledger

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// formatVersion is the first byte of every entry and snapshot.
	formatVersion = 1
	// shapeVersion must change whenever the same log could give other snapshot
	// bytes, as it does with a new field. Checks between shapes are skipped.
	shapeVersion = 1

	// A request is remembered for far longer than a client repeats it.
	requestLife = 30 * time.Minute
	maxRequests = 200_000
)

// Ledger is the state that every voter holds.
type Ledger struct {
	// Index is the log position of the last entry.
	Index   uint64
	Tracker *tracker.State
	Catalog *catalog.Catalog
	// Requests holds recent answers, oldest first.
	Requests []request

	answers map[string]Answer
}

type request struct {
	ID     string
	At     int64
	Answer Answer
}

// Entry is one step of the log.
type Entry struct {
	// At is the leader's time, the only clock that the state ever sees.
	At int64
	// Request, if set, makes a repeat of the entry return the first answer.
	Request string            `cbor:",omitempty"`
	Files   *catalog.Command  `cbor:",omitempty"`
	Jobs    []tracker.Command `cbor:",omitempty"`
	Check   *Check            `cbor:",omitempty"`
}

// Answer is the result of an Entry. Of several commands, the first error counts.
type Answer struct {
	Files catalog.Result
	Error *wire.Error `cbor:",omitempty"`
}

// Check is a fingerprint of the state at one position, for replicas to compare.
type Check struct {
	Shape  int
	Index  uint64
	Digest [sha256.Size]byte
}

// New returns the state of an empty log.
func New() *Ledger {
	l := &Ledger{Tracker: &tracker.State{}, Catalog: catalog.New()}
	l.reindex()
	return l
}

func (l *Ledger) reindex() {
	l.Tracker.Reindex()
	l.Catalog.Reindex()
	l.answers = make(map[string]Answer, len(l.Requests))
	for _, r := range l.Requests {
		l.answers[r.ID] = r.Answer
	}
}

// Encode returns the entry as it is stored.
func (e Entry) Encode() []byte { return encode(e) }

func encode(value any) []byte { return append([]byte{formatVersion}, wire.Marshal(value)...) }

func decode(data []byte, target any) error {
	if len(data) == 0 || data[0] != formatVersion {
		return fmt.Errorf("its format is not version %d; a newer mrnode may have written it", formatVersion)
	}
	return wire.Unmarshal(data[1:], target)
}

// Apply carries out an encoded entry. An error means that this replica cannot
// go on; a refused command is part of the Answer.
func (l *Ledger) Apply(index uint64, data []byte) (Answer, error) {
	var entry Entry
	if err := decode(data, &entry); err != nil {
		return Answer{}, fmt.Errorf("cannot read log entry %d: %w", index, err)
	}
	if check := entry.Check; check != nil && check.Shape == shapeVersion && check.Index == l.Index && *check != l.Check() {
		return Answer{}, fmt.Errorf("this node's state differs from the leader's at log entry %d", l.Index)
	}
	l.Index = index
	if answer, repeated := l.answers[entry.Request]; repeated && !fault.Unguarded("request-id") {
		return answer, nil
	}
	var answer Answer
	var err error
	if entry.Files != nil {
		answer.Files, err = l.Catalog.Apply(*entry.Files, entry.At)
	}
	for _, command := range entry.Jobs {
		if refusal := l.Tracker.Apply(command, l.Catalog, entry.At); err == nil {
			err = refusal
		}
	}
	answer.Error = wire.Flatten(err)
	l.remember(entry, answer)
	return answer, nil
}

func (l *Ledger) remember(entry Entry, answer Answer) {
	if entry.Request == "" {
		return
	}
	for len(l.Requests) >= maxRequests || len(l.Requests) > 0 && entry.At-l.Requests[0].At > int64(requestLife) {
		delete(l.answers, l.Requests[0].ID)
		l.Requests = l.Requests[1:]
	}
	l.Requests, l.answers[entry.Request] = append(l.Requests, request{entry.Request, entry.At, answer}), answer
}

// Snapshot encodes the whole state. Equal states give equal bytes.
func (l *Ledger) Snapshot() []byte { return encode(l) }

// Restore is the reverse of Snapshot.
func Restore(snapshot []byte) (*Ledger, error) {
	l := New()
	if err := decode(snapshot, l); err != nil {
		return nil, fmt.Errorf("cannot read the snapshot: %w", err)
	}
	l.reindex()
	return l, nil
}

// Check fingerprints the state as it is now.
func (l *Ledger) Check() Check {
	return Check{Shape: shapeVersion, Index: l.Index, Digest: sha256.Sum256(l.Snapshot())}
}
