package chaostests

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// network is hosts in network namespaces of their own, joined by nothing but a
// router in this process, which delays and drops packets. Not every kernel has netem.
type network struct {
	delay              time.Duration
	loss               float64
	hosts              []*host
	delivered, dropped atomic.Int64
}

// host is a namespace. It has no name, and lasts as long as the thread that does its chores.
type host struct {
	addr    netip.Addr
	device  *os.File
	chores  chan func()
	arrival chan packet
}

type packet struct {
	due  time.Time
	data []byte
}

func newNetwork(t *testing.T, hosts int, delay time.Duration, loss float64) *network {
	n := &network{delay: delay, loss: loss}
	for i := range hosts {
		h := &host{addr: netip.AddrFrom4([4]byte{10, 77, 0, byte(i + 1)}), chores: make(chan func()), arrival: make(chan packet, 4096)}
		go func() {
			runtime.LockOSThread() // for good, so that the thread ends with the goroutine
			for chore := range h.chores {
				chore()
			}
		}()
		t.Cleanup(func() { close(h.chores) })
		err := h.do(h.isolate)
		if errors.Is(err, os.ErrPermission) {
			t.Skip("making network namespaces needs root")
		}
		check(t, err)
		t.Cleanup(func() { check(t, h.device.Close()) })
		n.hosts = append(n.hosts, h)
	}
	for i, h := range n.hosts {
		go n.route(h, rand.New(rand.NewPCG(uint64(i), 0)))
		go h.deliver(t.Context().Done())
	}
	return n
}

// do runs a chore in the host's namespace, which the processes that it starts inherit.
func (h *host) do(chore func() error) error {
	done := make(chan error)
	h.chores <- func() { done <- chore() }
	return <-done
}

func (h *host) isolate() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("wire")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return err
	}
	h.device = os.NewFile(uintptr(fd), "wire")
	script := fmt.Sprintf("ip link set lo up && ip addr add %v/24 dev wire && ip link set wire up", h.addr)
	if output, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return nil
}

func (n *network) route(from *host, random *rand.Rand) {
	const ipv4Header, lastByteOfDestination = 20, 19
	for {
		data := make([]byte, 1500)
		size, err := from.device.Read(data)
		if err != nil {
			return
		}
		to := int(data[lastByteOfDestination]) - 1
		if size < ipv4Header || data[0]>>4 != 4 || to < 0 || to >= len(n.hosts) {
			continue
		}
		if random.Float64() < n.loss {
			n.dropped.Add(1)
			continue
		}
		select {
		case n.hosts[to].arrival <- packet{time.Now().Add(n.delay), data[:size]}:
			n.delivered.Add(1)
		default: // a full queue drops, as a switch's does
		}
	}
}

func (h *host) deliver(stop <-chan struct{}) {
	for {
		select {
		case p := <-h.arrival:
			time.Sleep(time.Until(p.due))
			_, _ = h.device.Write(p.data) // one more lost packet
		case <-stop:
			return
		}
	}
}
