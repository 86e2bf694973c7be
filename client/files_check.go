package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// checkBatch is how many bytes a node verifies between two reports of progress.
const checkBatch = 256 << 20

// CheckResult says what [Client.Check] has read, and what it found.
type CheckResult struct {
	Files int `json:"files"`
	// Copies and Bytes count the copies of blocks that are sound.
	Copies  int           `json:"copies"`
	Bytes   int64         `json:"bytes"`
	Damaged []DamagedFile `json:"damaged"`
}

// DamagedFile is a file of which some copy is damaged, gone or out of reach.
type DamagedFile struct {
	Path string `json:"path"`
	// Lost says that one of its blocks has no copy that was found sound.
	Lost     bool     `json:"lost"`
	Problems []string `json:"problems"`
}

// Check has the nodes read and verify every copy of the files at or below what
// paths or globs name. The mesh replaces a damaged copy if it has a sound one.
// Progress may be nil.
func (c *Client) Check(ctx context.Context, patterns []string, progress Progress) (CheckResult, error) {
	return c.check(ctx, patterns, progress, func(blocks []catalog.Block) []catalog.Block { return blocks })
}

// checkWithout verifies the other copies of the blocks that a node holds.
func (c *Client) checkWithout(ctx context.Context, node string) (CheckResult, error) {
	return c.check(ctx, []string{"/"}, nil, func(blocks []catalog.Block) (held []catalog.Block) {
		for _, block := range blocks {
			if at := slices.Index(block.Nodes, node); at >= 0 {
				block.Nodes = slices.Delete(block.Nodes, at, at+1)
				held = append(held, block)
			}
		}
		return held
	})
}

func (c *Client) check(ctx context.Context, patterns []string, progress Progress, choose func([]catalog.Block) []catalog.Block) (CheckResult, error) {
	k := &checker{client: c, meter: meter{report: progress}, findings: map[catalog.BlockID][]finding{}}
	for first := true; ; first = false {
		listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: patterns, View: api.ViewTree, Locate: true})
		if err != nil {
			return CheckResult{}, err
		}
		listing.Blocks = choose(listing.Blocks)
		if k.verify(ctx, listing); ctx.Err() != nil {
			return CheckResult{}, context.Cause(ctx)
		}
		// A copy may be absent only because it was moved or deleted meanwhile, so look again.
		if !first || !k.sawAbsent {
			return k.judge(listing), nil
		}
	}
}

type checker struct {
	client *Client
	meter  meter

	mu        sync.Mutex
	findings  map[catalog.BlockID][]finding
	sawAbsent bool
}

// finding is the state of one copy. If err is set, it is unknown.
type finding struct {
	node    string
	verdict api.Verdict
	err     error
}

// verify asks all nodes at once about the copies that it has not seen yet.
func (k *checker) verify(ctx context.Context, listing api.Listing) {
	k.client.peers.learn(listing.Nodes)
	held := map[string][]catalog.Block{}
	for _, block := range listing.Blocks {
		for _, node := range block.Nodes {
			if !slices.ContainsFunc(k.findings[block.ID], func(f finding) bool { return f.node == node }) {
				held[node], k.meter.total = append(held[node], block), k.meter.total+block.Size
			}
		}
	}
	var asking sync.WaitGroup
	for node, blocks := range held {
		var failure error
		if !slices.ContainsFunc(listing.Nodes, func(n catalog.Node) bool { return n.ID == node && n.Alive }) {
			failure = errors.New("the node is dead")
		}
		asking.Go(func() { k.verifyAt(ctx, node, blocks, failure) })
	}
	asking.Wait()
}

// verifyAt asks a node no more once it has failed.
func (k *checker) verifyAt(ctx context.Context, node string, blocks []catalog.Block, failure error) {
	for len(blocks) > 0 {
		n, size := 0, int64(0)
		for ; n < len(blocks) && size < checkBatch; n++ {
			size += blocks[n].Size
		}
		var verdicts []api.Verdict
		if failure == nil {
			verdicts, failure = k.client.copier.Verify(ctx, node, blocks[:n])
		}
		k.mu.Lock()
		for i, block := range blocks[:n] {
			f := finding{node: node, err: failure}
			if failure == nil {
				f.verdict, k.sawAbsent = verdicts[i], k.sawAbsent || verdicts[i] == api.Absent
			}
			k.findings[block.ID] = append(k.findings[block.ID], f)
		}
		k.mu.Unlock()
		k.meter.add(size)
		blocks = blocks[n:]
	}
}

func (k *checker) judge(listing api.Listing) CheckResult {
	result := CheckResult{Damaged: []DamagedFile{}}
	harmed := map[catalog.BlockID]DamagedFile{}
	for _, block := range listing.Blocks {
		sound, problems := judgeBlock(block, k.findings[block.ID], listing.Nodes)
		result.Copies, result.Bytes = result.Copies+sound, result.Bytes+int64(sound)*block.Size
		if len(problems) > 0 {
			harmed[block.ID] = DamagedFile{Lost: sound == 0, Problems: problems}
		}
	}
	for _, file := range outermost(catalog.FilesOf(listing.Entries), func(f catalog.File) string { return f.Path }) {
		result.Files++
		damage := DamagedFile{Path: file.Path}
		for _, extent := range file.Extents {
			harm := harmed[extent.Block]
			damage.Lost, damage.Problems = damage.Lost || harm.Lost, append(damage.Problems, harm.Problems...)
		}
		if len(damage.Problems) > 0 {
			result.Damaged = append(result.Damaged, damage)
		}
	}
	return result
}

// judgeBlock passes over a copy that is absent or out of reach if there are enough others.
func judgeBlock(block catalog.Block, findings []finding, nodes []catalog.Node) (sound int, problems []string) {
	for _, f := range findings {
		if f.err == nil && f.verdict == api.Sound {
			sound++
		}
	}
	for _, f := range findings {
		var state string
		switch {
		case f.err == nil && f.verdict == api.Damaged:
			state = "is damaged"
		case sound >= block.Replicas || f.err == nil && f.verdict == api.Sound:
			continue
		case f.err != nil:
			state = "cannot be read: " + f.err.Error()
		default:
			state = "is gone"
		}
		problems = append(problems, fmt.Sprintf("the copy of block %v on node %s %s", block.ID, api.NodeName(nodes, f.node), state))
	}
	if len(findings) == 0 {
		problems = append(problems, fmt.Sprintf("no copy of block %v is left", block.ID))
	}
	slices.Sort(problems)
	return sound, problems
}
