package membership

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/transfer"
)

const (
	rejoinInterval = time.Second
	// A seed that answered is tried again only this often: it may be a name
	// that matches no member's address although its node is there.
	seedRest = 15 * time.Second
	// Long-dead peers would otherwise cost an idle node a handshake each.
	rejoinsPerRound = 4
)

// Join exchanges members with the nodes at addrs. It returns once one has
// answered, and otherwise says why each did not.
func (m *Mesh) Join(ctx context.Context, addrs []string) error {
	if len(addrs) == 0 {
		return errors.New("there is no address to join")
	}
	outcomes := make(chan error, len(addrs))
	for _, addr := range addrs {
		go func() { outcomes <- m.join(addr) }()
	}
	var failures error
	for range addrs {
		select {
		case <-ctx.Done():
			return errors.Join(failures, ctx.Err())
		case err := <-outcomes:
			if err == nil {
				return nil
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// join dials first, because memberlist flattens errors, resolves names in its
// own way and would gladly join itself.
func (m *Mesh) join(addr string) error {
	var err error
	for range 2 { // the first try may only find that a cached connection is dead
		var stream *transfer.Stream
		if stream, err = m.endpoint.Dial(m.ctx, transfer.Peer{Addr: addr}, transfer.Gossip); err != nil {
			return err
		}
		_ = stream.Close() // nothing was written
		if stream.Peer().Node == m.self.ID {
			return fmt.Errorf("join %s: that is this node", addr)
		}
		if _, err = m.list.Join([]string{stream.RemoteAddr().String()}); err == nil {
			return nil
		}
	}
	return fmt.Errorf("join %s: %w", addr, err)
}

// rejoin keeps calling on seeds and missing peers, which memberlist itself
// gives up on. The first round calls on all of them.
func (m *Mesh) rejoin(seeds []string, stranger func(string, error)) {
	type outcome struct {
		addr string
		err  error
	}
	outcomes := make(chan outcome)
	calling, answered := map[string]bool{}, map[string]time.Time{}
	round := func(limit int) {
		due := slices.DeleteFunc(slices.Clone(seeds), func(addr string) bool { return time.Since(answered[addr]) < seedRest })
		addrs := slices.DeleteFunc(missing(m.current(), due), func(addr string) bool { return calling[addr] })
		rand.Shuffle(len(addrs), func(i, j int) { addrs[i], addrs[j] = addrs[j], addrs[i] })
		for _, addr := range addrs[:min(limit, len(addrs))] {
			calling[addr] = true
			go func() {
				select {
				case outcomes <- outcome{addr, m.join(addr)}:
				case <-m.ctx.Done():
				}
			}()
		}
	}
	round(len(seeds) + len(m.current()))
	ticker := time.NewTicker(rejoinInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
			round(rejoinsPerRound)
		case done := <-outcomes:
			delete(calling, done.addr)
			if stranger != nil && (transfer.Incompatible(done.err) || errors.Is(done.err, transfer.ErrOtherMesh)) {
				stranger(done.addr, done.err)
			}
			if done.err != nil {
				m.log.Debug("cannot rejoin", "error", done.err)
			} else if slices.Contains(seeds, done.addr) {
				answered[done.addr] = time.Now()
			}
		}
	}
}

// missing returns the seeds and members' addresses at which no live member is.
func missing(members []Member, seeds []string) []string {
	addrs, taken := slices.Clone(seeds), map[string]bool{}
	for _, member := range members {
		addrs = append(addrs, member.Addr)
		taken[member.Addr] = taken[member.Addr] || member.Alive
	}
	slices.Sort(addrs)
	return slices.DeleteFunc(slices.Compact(addrs), func(addr string) bool { return taken[addr] })
}
