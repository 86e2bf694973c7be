package consensus

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestSmallEntriesKeepTheLogShort(t *testing.T) {
	t.Parallel()
	const kept = 20
	c, term := settled(t, func(config *Config) { config.compactAfter = kept * entryOverhead }, "a")
	for range 5 * kept {
		c.commit(term, "x")
	}
	store := c.member("a").store
	eventually(t, "the log is short", func() bool { return must(store.LastIndex())-must(store.FirstIndex()) < 2*kept })
}

func TestAFollowerCatchesUpInSmallCalls(t *testing.T) {
	t.Parallel()
	c, term := settled(t, func(config *Config) { config.compactAfter = maxCommand }, "a", "b", "c")
	const calls = 4
	command := strings.Repeat("x", calls*maxAppend)
	c.isolate("c")
	c.commit(term, command)
	var writes atomic.Int64
	c.member("c").disk.Store(new(func() error { writes.Add(1); return nil }))
	c.member("c").cut.Store(false)
	c.expect([]string{"c"}, command)
	if writes.Load() < calls {
		t.Fatalf("it took all in %d calls", writes.Load())
	}
}

func TestWhatACrashLeftOfASnapshotIsRemoved(t *testing.T) {
	t.Parallel()
	c, _ := settled(t, nil, "a")
	c.stop("a")
	store := c.member("a").store.snapshots
	must(store.Create(1, 1, 1, onlyVoter("a"), 1, c.member("a").run.Load().transport))
	c.start("a")
	if left := must(os.ReadDir(store.dir)); len(left) > 0 {
		t.Fatalf("%v is left", left)
	}
}

func TestDamageToTheLogIsNoticed(t *testing.T) {
	t.Parallel()
	for pattern, text := range map[string]string{"log.db": "second", "snapshots/*/state.bin": "first", "snapshots/*/meta.json": `"Version":`} {
		c, term := settled(t, nil, "a")
		c.commit(term, "first")
		c.snapshot("a")
		c.commit(term, "second")
		c.stop("a")
		config := c.member("a").config
		path := must(filepath.Glob(filepath.Join(config.Dir, pattern)))[0]
		must(0, os.WriteFile(path, bytes.ReplaceAll(must(os.ReadFile(path)), []byte(text), bytes.Repeat([]byte("?"), len(text))), 0o600))
		_, replayed := Replay(config.Dir, new(journal))
		if _, opened := Open(config); !errors.Is(opened, ErrDamaged) || !errors.Is(replayed, ErrDamaged) {
			t.Errorf("%s: opening gives %v, and replaying %v", pattern, opened, replayed)
		}
	}
}
