package api

import (
	"context"
	"fmt"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// VerifyBlocks has a node read its copies of blocks in full. It sets aside those
// that are damaged, so that they are replaced. Every node serves it on the bulk lane.
const VerifyBlocks Route[VerifyRequest, []Verdict] = "/v1/blocks/verify"

// VerifyRequest names blocks by their ID and Size.
type VerifyRequest struct {
	Blocks []catalog.Block
	// Kept makes a copy that the node is about to trim count as Absent.
	Kept bool
}

// Verdict is the state of one node's copy of a block.
type Verdict string

// The verdicts.
const (
	Sound   Verdict = "sound"
	Damaged Verdict = "damaged"
	Absent  Verdict = "absent"
)

const (
	// These bound one request, and with it the wait for a node that is frozen.
	maxVerifyBlocks = 1000
	maxVerifyBytes  = 256 << 20
	verifyPatience  = 20 * time.Second
	// slowestDisk is in bytes a second.
	slowestDisk = 4 << 20
)

// Verify returns a node's verdict on each of blocks. An error means that the
// node could not be asked, or could not read its disk.
func (c *Copier) Verify(ctx context.Context, node string, blocks []catalog.Block) ([]Verdict, error) {
	return c.verify(ctx, node, blocks, false)
}

// VerifyKept is Verify for a caller that will give up its own copies on the
// strength of the answer.
func (c *Copier) VerifyKept(ctx context.Context, node string, blocks []catalog.Block) ([]Verdict, error) {
	return c.verify(ctx, node, blocks, true)
}

func (c *Copier) verify(ctx context.Context, node string, blocks []catalog.Block, kept bool) ([]Verdict, error) {
	var verdicts []Verdict
	for len(verdicts) < len(blocks) {
		request, bytes := VerifyRequest{Kept: kept}, int64(0)
		for _, block := range blocks[len(verdicts):] {
			request.Blocks = append(request.Blocks, catalog.Block{ID: block.ID, Size: block.Size})
			if bytes += block.Size; bytes >= maxVerifyBytes || len(request.Blocks) == maxVerifyBlocks {
				break
			}
		}
		ctx, cancel := context.WithTimeout(ctx, verifyPatience+time.Duration(bytes/slowestDisk)*time.Second)
		some, err := VerifyBlocks.Call(ctx, c.Dial(node), request)
		cancel()
		if err != nil {
			return nil, err
		}
		if len(some) != len(request.Blocks) {
			return nil, fmt.Errorf("it gave %d verdicts on %d blocks", len(some), len(request.Blocks))
		}
		verdicts = append(verdicts, some...)
	}
	return verdicts, nil
}
