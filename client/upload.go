package client

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	// Files of up to smallFile bytes share blocks of up to sharedBlock.
	smallFile   = 64 << 10
	sharedBlock = 1 << 20
	// An upload's memory is one block and sendBudget more.
	sendBudget    = 128 << 20
	parallelSends = 12
	// maxUploadItems bounds an upload's names, and its blocks.
	maxUploadItems = 1_000_000
	renewEvery     = 3 * time.Second
	abandonTimeout = time.Second
)

var errTooManyBlocks = wire.Errorf(wire.Invalid, "an upload is limited to %d blocks; choose a larger block size", maxUploadItems)

// upload stores files' data under a lease, without naming them. Add the files
// from one goroutine, call finish, commit what it returns, and then call end.
type upload struct {
	client  *Client
	options PutOptions
	lease   catalog.Lease
	nodes   atomic.Pointer[[]catalog.Node]

	caller context.Context // ends if the upload is interrupted
	ctx    context.Context // ends at the first failure, with that as its cause
	fail   context.CancelCauseFunc
	budget *semaphore.Weighted
	sends  errgroup.Group
	meter  meter

	resumer *resumer // nil unless the upload can be resumed
	saving  sync.WaitGroup

	turn   uint64
	shared *outgoing // the block that small files go into, or nil
	blocks []*outgoing
	files  []catalog.File
	buffer []byte
	hash   xxh3.Hasher
}

func (c *Client) openUpload(ctx context.Context, options PutOptions) (*upload, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	opened, err := api.OpenUpload.Call(ctx, c, api.UploadRequest{RequestID: newRequestID()})
	if err != nil {
		return nil, err
	}
	u := &upload{
		client: c, caller: ctx, options: options, lease: opened.Lease, turn: opened.Turn,
		budget: semaphore.NewWeighted(options.BlockSize + sendBudget), buffer: make([]byte, chunkSize),
	}
	u.ctx, u.fail = context.WithCancelCause(ctx)
	u.meter.report = options.Progress
	u.sends.SetLimit(parallelSends)
	u.setNodes(opened.Nodes)
	go func() {
		for pause.For(u.ctx, renewEvery) == nil {
			if err := u.renew(); err != nil {
				u.fail(err)
			}
		}
	}()
	return u, nil
}

// resumeWith must come before the first file.
func (u *upload) resumeWith(r *resumer) error {
	u.resumer = r
	u.saving.Go(func() {
		for pause.For(u.ctx, keepEvery) == nil {
			r.save(u.ctx, u.client, u.lease)
		}
	})
	return r.claim(u.ctx, u.client, u.lease)
}

func (u *upload) setNodes(nodes []catalog.Node) {
	u.client.peers.learn(nodes)
	u.nodes.Store(&nodes)
}

func (u *upload) renew() error {
	nodes, err := change(u.ctx, u.client.tireless(), catalog.Command{RenewLease: &u.lease})
	if err == nil {
		u.setNodes(nodes)
	}
	return err
}

func change(ctx context.Context, caller api.Caller, cmd catalog.Command) ([]catalog.Node, error) {
	return api.ChangeFiles.Call(ctx, caller, api.FileChange{RequestID: newRequestID(), Command: cmd})
}

// end stops the upload. Unless a command has closed its lease, end does, so that
// the nodes delete whatever was neither committed nor kept.
func (u *upload) end(leaseClosed bool) {
	u.fail(nil)
	_ = u.sends.Wait() // a failure has been returned already, or comes from stopping
	u.saving.Wait()
	if leaseClosed {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abandonTimeout)
	defer cancel()
	if u.caller.Err() != nil && u.resumer != nil {
		u.resumer.save(ctx, u.client, u.lease)
	}
	_, _ = change(ctx, u.client, catalog.Command{CloseLease: &u.lease}) // or else it expires
}

// finish waits until every block is stored, and returns the files in the order of adding.
func (u *upload) finish() (catalog.Lease, []catalog.Block, []catalog.File, error) {
	u.sendShared()
	if err := cmp.Or(u.sends.Wait(), u.ctx.Err()); err != nil {
		return 0, nil, nil, context.Cause(u.ctx)
	}
	blocks := make([]catalog.Block, len(u.blocks))
	replaced := map[catalog.BlockID]catalog.BlockID{}
	for i, block := range u.blocks {
		if blocks[i] = block.Block; block.replacement != nil {
			blocks[i], replaced[block.ID] = *block.replacement, block.replacement.ID
		}
	}
	for _, file := range u.files {
		for i, extent := range file.Extents {
			file.Extents[i].Block = cmp.Or(replaced[extent.Block], extent.Block)
		}
	}
	return u.lease, blocks, u.files, nil
}

func (u *upload) add(name string, r io.Reader) error {
	u.hash.Reset()
	r = io.TeeReader(r, &u.hash)
	n, ended, err := readHead(r, u.buffer[:smallFile+1])
	if err != nil {
		return err
	}
	head := u.buffer[:n]
	file := catalog.File{Path: name, Whole: plan.MustReadWhole(name, head)}
	switch {
	case n == 0:
	case ended && int64(n) <= min(smallFile, u.options.BlockSize):
		err = u.addSmall(&file, head)
	case ended:
		err = u.addLarge(&file, head, strings.NewReader(""))
	default:
		err = u.addLarge(&file, head, r)
	}
	for _, extent := range file.Extents {
		file.Size += extent.Length
	}
	file.Sum = u.hash.Sum128().Bytes()
	u.files = append(u.files, file)
	return cmp.Or(context.Cause(u.ctx), err)
}

// readHead fills head unless r ends first. Unlike io.ReadFull, it tells that
// end from a source that fails with io.ErrUnexpectedEOF.
func readHead(r io.Reader, head []byte) (n int, ended bool, err error) {
	for n < len(head) && err == nil {
		var read int
		read, err = r.Read(head[n:])
		n += read
	}
	if err == io.EOF { // a wrapped one is the source's own failure
		return n, true, nil
	}
	return n, false, err
}

func (u *upload) addSmall(file *catalog.File, data []byte) (err error) {
	if u.shared != nil && u.shared.data.size+int64(len(data)) > min(sharedBlock, u.options.BlockSize) {
		u.sendShared()
	}
	if u.shared == nil {
		if u.shared, err = u.newBlock(u.nextTurn()); err != nil {
			return err
		}
	}
	file.Extents = []catalog.Extent{{
		Block: u.shared.ID, Offset: u.shared.data.size, Length: int64(len(data)), EndsLine: data[len(data)-1] == '\n',
	}}
	_, err = u.shared.Write(data)
	return err
}

func (u *upload) sendShared() {
	if u.shared != nil {
		_ = u.shared.Close() // the upload's context has any failure
		u.shared = nil
	}
}

func (u *upload) addLarge(file *catalog.File, head []byte, rest io.Reader) error {
	first := len(u.blocks)
	cutter := blockfile.NewCutter(u.options.BlockSize, func() (io.WriteCloser, error) {
		if file.Whole && len(u.blocks) > first {
			return u.newBlock(u.blocks[first].turn)
		}
		return u.newBlock(u.nextTurn())
	})
	if _, err := cutter.Write(head); err != nil {
		return err
	}
	if _, err := io.CopyBuffer(cutter, rest, u.buffer); err != nil {
		return err
	}
	if err := cutter.Close(); err != nil {
		return err
	}
	for i, piece := range cutter.Pieces() {
		file.Extents = append(file.Extents, catalog.Extent{Block: u.blocks[first+i].ID, Length: piece.Size, EndsLine: piece.EndsLine})
	}
	return nil
}

func (u *upload) nextTurn() uint64 {
	u.turn++
	return u.turn - 1
}
