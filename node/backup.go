package node

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
)

// A backup's file is backupMagic, a version byte, an encoded backup and the
// SHA-256 of all those.
const (
	backupMagic   = "mrnode backup\n"
	backupVersion = 1
)

type backup struct {
	Mesh  string
	Taken int64
	// State is a snapshot of the ledger.
	State []byte
}

func (b backup) encode() []byte {
	data := append(append([]byte(backupMagic), backupVersion), wire.Marshal(b)...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func decodeBackup(data []byte) (b backup, _ error) {
	const start = len(backupMagic) + 1
	end := len(data) - sha256.Size
	switch {
	case !bytes.HasPrefix(data, []byte(backupMagic)):
		return b, errors.New("it is not a file that `mrnode backup` wrote")
	case end >= start && data[start-1] != backupVersion:
		return b, fmt.Errorf("it has format %d, and this version of mrnode reads format %d", data[start-1], backupVersion)
	case end < start || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return b, errors.New("it is damaged or cut short")
	}
	err := wire.Unmarshal(data[start:end], &b)
	return b, err
}

func readBackup(path string) (b backup, state *ledger.Ledger, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return b, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, api.MaxMessage)) // no leader can have sent more
	if err == nil {
		b, err = decodeBackup(data)
	}
	if err == nil {
		state, err = ledger.Restore(b.State)
	}
	if err != nil {
		return b, nil, fmt.Errorf("cannot restore %s: %w", path, err)
	}
	return b, state, nil
}

func coverage(state *ledger.Ledger, at time.Time) api.Coverage {
	return api.Coverage{Time: at, Files: state.Catalog.Measure("/").Files, Jobs: len(state.Tracker.Jobs)}
}

func (l *leadership) takeBackup(ctx context.Context, _ struct{}) (reply api.Backup, err error) {
	b := backup{Mesh: l.node.mesh, Taken: l.driver.Now()}
	err = l.read(ctx, func(state *ledger.Ledger) error {
		b.State, reply.Covers = state.Snapshot(), coverage(state, time.Unix(0, b.Taken))
		return nil
	})
	reply.Content = b.encode()
	return reply, err
}

func (l *leadership) reclaim(ctx context.Context, requestID string) (struct{}, error) {
	_, err := l.Commit(ctx, requestID, catalog.Command{Chore: &catalog.Chore{Release: true}})
	if err == nil {
		l.node.logger.Info("an operator agreed that unused blocks be deleted")
	}
	return struct{}{}, err
}
