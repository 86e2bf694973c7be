package blocks

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// ReportCorrupt verifies this node's copy of a block. If it is damaged it is set
// aside, and the next audit has it replaced.
func (s *Store) ReportCorrupt(id catalog.BlockID) {
	// Whoever met the damage has reported it.
	_, _, _ = s.verifying.Do(id.String(), func() (any, error) { return s.verify(context.Background(), id, wholeBlock, io.Discard) })
}

// verify reads size bytes of this node's copy into w, and acts on what it finds.
func (s *Store) verify(ctx context.Context, id catalog.BlockID, size int64, w io.Writer) (api.Verdict, error) {
	switch err := copyRange(ctx, s.held.path(id), 0, size, w); {
	case err == nil:
		return api.Sound, nil
	case wire.KindOf(err) == wire.Corrupt:
		s.setAside(id, err)
		return api.Damaged, nil
	case !errors.Is(err, errAbsent):
		return "", err
	}
	s.held.look(id)
	if s.wake(); s.quarantine.look(id) {
		return api.Damaged, nil
	}
	return api.Absent, nil
}

func (s *Store) setAside(id catalog.BlockID, damage error) {
	switch err := disk.Rename(s.held.path(id), s.quarantine.path(id)); {
	case err == nil:
		s.counts.corrupt.Add(1)
		s.config.Logger.Warn("set a damaged block aside", "error", damage)
	case !errors.Is(err, fs.ErrNotExist): // or another reader was first
		s.config.Logger.Error("cannot set a damaged block aside", "damage", damage, "error", err)
	}
	s.held.look(id)
	s.quarantine.look(id)
	s.wake()
}

func (s *Store) serveVerify(ctx context.Context, request api.VerifyRequest) ([]api.Verdict, error) {
	verdicts := make([]api.Verdict, len(request.Blocks))
	for i, block := range request.Blocks {
		// The file must be opened after this look, so the read is shared with no earlier one.
		if _, leaving := s.leaving.Load(block.ID); leaving && request.Kept {
			verdicts[i] = api.Absent
			continue
		}
		var err error
		if verdicts[i], err = s.verify(ctx, block.ID, block.Size, io.Discard); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}
