package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/node/blocks"
)

const keptPrograms = 16

// programs keeps job programs as files that can be run, named by their hashes.
type programs struct {
	dir    string
	blocks *blocks.Store

	mu sync.Mutex
	// ready has the last used last.
	ready []string
}

// openPrograms starts empty, because the files are not synced.
func openPrograms(dir string, store *blocks.Store) (*programs, error) {
	return &programs{dir: dir, blocks: store}, errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
}

func (p *programs) path(ctx context.Context, a *tracker.Assignment) (string, error) {
	hash := a.Program.Path
	path := filepath.Join(p.dir, filepath.Base(hash))
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.ready, hash); at >= 0 {
		p.ready = append(slices.Delete(p.ready, at, at+1), hash)
		return path, nil
	}
	code, err := p.download(ctx, a)
	if err != nil {
		return "", &executor.Failure{Cause: tracker.Interrupted, Err: fmt.Errorf("fetch the job's program: %w", err)}
	}
	// A fork that inherited the open file would make running it fail with ETXTBSY.
	syscall.ForkLock.RLock()
	err = os.WriteFile(path, code, 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	if p.ready = append(p.ready, hash); len(p.ready) > keptPrograms {
		_ = os.Remove(filepath.Join(p.dir, filepath.Base(p.ready[0]))) // or else it goes at the next start
		p.ready = p.ready[1:]
	}
	return path, nil
}

func (p *programs) download(ctx context.Context, a *tracker.Assignment) ([]byte, error) {
	var code bytes.Buffer
	code.Grow(int(a.Program.Size))
	if err := copyFile(ctx, p.blocks, a, *a.Program, &code); err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(code.Bytes())) != a.Program.Path {
		return nil, errors.New("it does not match its hash")
	}
	return code.Bytes(), nil
}
