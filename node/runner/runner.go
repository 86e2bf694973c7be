// Package runner owns what attempts need from the mesh: their programs, their
// input from other nodes, copies of their output, and their logs. It also
// serves this node's map output to reducers elsewhere.
package runner

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
	"github.com/mrmesh/mrnode/node/blocks"
)

// Config is what a Runner needs of its node.
type Config struct {
	// Dir is the data directory, of which the Runner takes "jobs", "programs" and "logs".
	Dir    string
	Node   tracker.Node
	Blocks *blocks.Store
	// Dial reaches a node on the bulk lane, and Name names it for the user.
	Dial func(node string) api.Peer
	Name func(node string) string
}

// Runner is the executor.Site of a node.
type Runner struct {
	*executor.Executor
	config   Config
	files    executor.Files
	programs *programs
	logs     *logs
	self     string
}

// Open returns a Runner that offers the map output left from before a restart.
func Open(config Config) (r *Runner, err error) {
	r = &Runner{config: config, files: executor.Files(filepath.Join(config.Dir, "jobs"))}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.programs, err = openPrograms(filepath.Join(config.Dir, "programs"), config.Blocks); err != nil {
		return nil, err
	}
	if r.logs, err = openLogs(filepath.Join(config.Dir, "logs")); err != nil {
		return nil, err
	}
	r.Executor, err = executor.New(config.Node, r.files, s3job.Service{}.Wrap(r))
	return r, err
}

// Register serves map output and logs on mux.
func (r *Runner) Register(mux *http.ServeMux) {
	mux.HandleFunc("POST "+api.ShufflePath, r.serveShuffle)
	r.logs.register(mux)
}

// Launch implements executor.Site.
func (r *Runner) Launch(ctx context.Context, a *tracker.Assignment) (worker.Worker, error) {
	command := worker.Command{Executable: r.self, Builtin: a.Builtin, Dir: r.files.JobDir(a.Job), Background: true}
	if a.Program != nil {
		var err error
		if command.Executable, err = r.programs.path(ctx, a); err != nil {
			return nil, err
		}
	}
	return command.Start()
}

// Prepare implements executor.Site.
func (r *Runner) Prepare(ctx context.Context, a *tracker.Assignment, order *worker.Order) (fetched int64, err error) {
	if err := disk.CheckRoom(r.config.Dir); err != nil {
		return 0, err
	}
	order.LocalBlocks = map[catalog.BlockID]string{}
	for _, block := range a.Blocks {
		if path, held := r.config.Blocks.Path(block.ID); held {
			order.LocalBlocks[block.ID] = path
		}
	}
	if a.WritesPart {
		order.ReadBack = !a.PartRests
		if order.BlockDir, err = os.MkdirTemp(r.config.Blocks.TempDir(), "part"); err != nil {
			return 0, err
		}
	}
	if order.Side, err = r.fetchSideFiles(ctx, a); err != nil {
		return 0, err
	}
	return r.fetchShuffle(ctx, a, order)
}

// Read implements executor.Site.
func (r *Runner) Read(ctx context.Context, a *tracker.Assignment, want worker.Range, w io.Writer) error {
	return r.config.Blocks.Read(ctx, a.Block(want.Block), want.Offset, want.Length, w)
}

// KeepPart implements executor.Site: it stores and copies the part's blocks.
func (r *Runner) KeepPart(ctx context.Context, a *tracker.Assignment, order *worker.Order, reply worker.Reply) (*tracker.Part, error) {
	part := &tracker.Part{}
	for i, piece := range reply.Pieces {
		block, err := r.config.Blocks.Adopt(ctx, order.BlockPath(i), a.Lease, a.Replicas)
		if err != nil {
			return nil, fmt.Errorf("store the output: %w", err)
		}
		part.Size += piece.Size
		part.Blocks = append(part.Blocks, block)
		part.Extents = append(part.Extents, catalog.Extent{Block: block.ID, Length: piece.Size, EndsLine: piece.EndsLine})
	}
	return part, nil
}

// OpenLog implements executor.Site.
func (r *Runner) OpenLog(a *tracker.Assignment) executor.Log {
	return r.logs.open(api.LogName{Job: a.Job, Attempt: a.Attempt})
}

// KeepProfile implements executor.Site.
func (r *Runner) KeepProfile(a *tracker.Assignment, profile []byte) {
	r.logs.keepProfile(api.LogName{Job: a.Job, Attempt: a.Attempt}, profile)
}
