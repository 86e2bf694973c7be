package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/wire"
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
	renewEvery     = catalog.LeaseTerm / 12
	abandonTimeout = time.Second
)

// PutOptions says how files are stored. A zero field means the default.
type PutOptions struct {
	// Replicas is how many copies to keep of each block: 3 by default.
	Replicas int
	// BlockSize is the largest size of a block: 64 MiB by default.
	BlockSize int64
}

func (o PutOptions) withDefaults() (PutOptions, error) {
	o = PutOptions{Replicas: cmp.Or(o.Replicas, catalog.DefaultReplicas), BlockSize: cmp.Or(o.BlockSize, catalog.DefaultBlockSize)}
	if o.Replicas < 1 || o.Replicas > catalog.MaxReplicas {
		return o, wire.Errorf(wire.Invalid, "the number of copies must be from 1 to %d", catalog.MaxReplicas)
	}
	if o.BlockSize < 1 || o.BlockSize > catalog.MaxBlockSize {
		return o, wire.Errorf(wire.Invalid, "the block size must be from 1 to %d bytes", catalog.MaxBlockSize)
	}
	return o, nil
}

var errTooManyBlocks = wire.Errorf(wire.Invalid, "an upload is limited to %d blocks; choose a larger block size", maxUploadItems)

// upload stores files' data under a lease, without naming them. Add the files
// from one goroutine, call finish, commit what it returns, and then call end.
type upload struct {
	client  *Client
	options PutOptions
	lease   catalog.Lease
	nodes   atomic.Pointer[[]catalog.Node]

	ctx    context.Context // ends at the first failure, with that as its cause
	fail   context.CancelCauseFunc
	budget *semaphore.Weighted
	sends  errgroup.Group

	turn   uint64
	shared *outgoing // the block that small files go into, or nil
	blocks []*outgoing
	files  []catalog.File
	buffer []byte
}

// openUpload starts an upload. If request holds names that are taken, it fails at once.
func (c *Client) openUpload(ctx context.Context, options PutOptions, request api.UploadRequest) (*upload, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	request.RequestID = newRequestID()
	opened, err := api.OpenUpload.Call(ctx, c, request)
	if err != nil {
		return nil, err
	}
	u := &upload{
		client: c, options: options, lease: opened.Lease, turn: opened.Turn,
		budget: semaphore.NewWeighted(options.BlockSize + sendBudget), buffer: make([]byte, chunkSize),
	}
	u.ctx, u.fail = context.WithCancelCause(ctx)
	u.sends.SetLimit(parallelSends)
	u.setNodes(opened.Nodes)
	go func() {
		for sleep(u.ctx, renewEvery) == nil {
			if err := u.renew(); err != nil {
				u.fail(err)
			}
		}
	}()
	return u, nil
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
// the nodes delete whatever was not committed.
func (u *upload) end(leaseClosed bool) {
	u.fail(nil)
	_ = u.sends.Wait() // a failure has been returned already, or comes from stopping
	if !leaseClosed {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abandonTimeout)
		defer cancel()
		_, _ = change(ctx, u.client, catalog.Command{CloseLease: &u.lease}) // or else it expires
	}
}

// finish waits until every block is stored, and returns the files in the order of adding.
func (u *upload) finish() (catalog.Lease, []catalog.Block, []catalog.File, error) {
	u.sendShared()
	if err := cmp.Or(u.sends.Wait(), u.ctx.Err()); err != nil {
		return 0, nil, nil, context.Cause(u.ctx)
	}
	blocks := make([]catalog.Block, len(u.blocks))
	for i, block := range u.blocks {
		blocks[i] = block.Block
	}
	return u.lease, blocks, u.files, nil
}

// addFile stores the local file at path, with name as its Path.
func (u *upload) addFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	if !before.Mode().IsRegular() {
		return u.addReader(name, file)
	}
	if before.Size()/u.options.BlockSize > maxUploadItems {
		return errTooManyBlocks
	}
	// A file that grows fast must not be followed for ever. Some, as in /proc, state no size.
	var source io.Reader = file
	if before.Size() > 0 {
		source = io.LimitReader(file, before.Size())
	}
	if err := u.add(name, source); err != nil {
		return err
	}
	after, err := file.Stat()
	if err == nil && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return fmt.Errorf("%s changed while it was being read", path)
	}
	return err
}

// addReader stores all that r gives, with name as its Path. If the upload fails,
// it does not wait for a Read that blocks.
func (u *upload) addReader(name string, r io.Reader) error {
	out, in := io.Pipe()
	defer out.Close()
	defer context.AfterFunc(u.ctx, func() { in.CloseWithError(context.Cause(u.ctx)) })()
	go func() {
		if _, err := io.Copy(in, r); err != nil {
			// Wrapped, or io.ErrUnexpectedEOF would pass for the end of a short file.
			in.CloseWithError(fmt.Errorf("read the data for %s: %w", name, err))
		}
		_ = in.Close() // it never fails, and keeps an earlier error
	}()
	return u.add(name, out)
}

func (u *upload) add(name string, r io.Reader) error {
	n, err := io.ReadFull(r, u.buffer[:smallFile+1])
	ended := err == io.EOF || err == io.ErrUnexpectedEOF //nolint:errorlint // a wrapped one is the source's own failure
	if err != nil && !ended {
		return err
	}
	head := u.buffer[:n]
	file := catalog.File{Path: name, Whole: plan.MustReadWhole(name, head)}
	switch {
	case n == 0:
		err = nil
	case ended && int64(n) <= u.options.BlockSize:
		err = u.addSmall(&file, head)
	case ended:
		err = u.addLarge(&file, head, strings.NewReader(""))
	default:
		err = u.addLarge(&file, head, r)
	}
	for _, extent := range file.Extents {
		file.Size += extent.Length
	}
	u.files = append(u.files, file)
	return cmp.Or(context.Cause(u.ctx), err)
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

// outgoing is a block that is filled by Write, and sent in the background by Close.
type outgoing struct {
	catalog.Block
	upload *upload
	turn   uint64
	data   blockBuffer
}

func (u *upload) newBlock(turn uint64) (*outgoing, error) {
	if len(u.blocks) == maxUploadItems {
		return nil, errTooManyBlocks
	}
	block := &outgoing{upload: u, turn: turn, data: blockBuffer{ctx: u.ctx, budget: u.budget}}
	block.ID, block.Replicas = catalog.BlockID{Lease: u.lease, Nonce: rand.Uint64()}, u.options.Replicas
	u.blocks = append(u.blocks, block)
	return block, nil
}

func (b *outgoing) Write(p []byte) (int, error) { return b.data.Write(p) }

func (b *outgoing) Close() error {
	u := b.upload
	b.Size = b.data.size
	u.sends.Go(func() error {
		defer b.data.release()
		err := b.send()
		if errors.Is(err, errNoTaker) && sleep(u.ctx, time.Second) == nil && u.renew() == nil {
			err = b.send() // the nodes may have restarted or been replaced
		}
		if err != nil {
			u.fail(err)
		}
		return err
	})
	return context.Cause(u.ctx)
}

var errNoTaker = errors.New("no node could store a block")

func (b *outgoing) send() error {
	u := b.upload
	nodes := *u.nodes.Load()
	order := catalog.NodeIDs(catalog.Place(nodes, b.turn, ""))
	receipt, err := u.client.copier.Write(u.ctx, b.ID, b.Size, b.data.reader, order, b.Replicas)
	if b.Nodes = receipt.Stored; err != nil || len(b.Nodes) > 0 {
		return err
	}
	err = errNoTaker
	for _, id := range slices.Sorted(maps.Keys(receipt.Failed)) {
		err = fmt.Errorf("%w; node %s: %s", err, api.NodeName(nodes, id), receipt.Failed[id])
	}
	return err
}
