package client

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/node/files/filestest"
	"github.com/mrmesh/mrnode/transfer"
)

const benchBytes = 768 << 20

// BenchmarkTransfer moves the same bytes over a bare QUIC stream, from a local
// file into a node with one copy, and back into a local file. Both ends are in
// this process, so the CPU time is that of both.
func BenchmarkTransfer(b *testing.B) {
	mesh := filestest.Start(b, 1)
	c, err := Dial(b.Context(), Config{Peers: []string{mesh.Node("a").Addr}, Token: mesh.Token})
	must(b, err)
	defer c.Close()
	dir := b.TempDir()
	source, target := filepath.Join(dir, "source"), filepath.Join(dir, "target")
	must(b, os.WriteFile(source, bytes.Repeat([]byte("fifteen letters\n"), benchBytes/16), 0o600))
	put := func(b *testing.B, path string) {
		_, err := c.Put(b.Context(), []string{source}, path, PutOptions{Replicas: 1})
		must(b, err)
	}
	put(b, "/kept")

	send := bareStream(b)
	measure(b, "quic", send, func(*testing.B) {})
	measure(b, "put", func(b *testing.B) { put(b, "/new") }, func(b *testing.B) {
		must(b, c.Remove(b.Context(), []string{"/new"}, RemoveOptions{SkipTrash: true}))
	})
	measure(b, "get", func(b *testing.B) { must(b, c.Get(b.Context(), "/kept", target, GetOptions{})) }, func(b *testing.B) {
		must(b, os.Remove(target))
	})
}

func measure(b *testing.B, name string, move, undo func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(benchBytes)
		var cpu time.Duration
		for b.Loop() {
			before := cpuTime(b)
			move(b)
			cpu += cpuTime(b) - before
			b.StopTimer()
			undo(b)
			b.StartTimer()
		}
		b.ReportMetric(cpu.Seconds()/(float64(b.N)*benchBytes/1e9), "CPU-s/GB")
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// bareStream returns a function that sends benchBytes on one stream, with no HTTP, disk or checksum.
func bareStream(b *testing.B) func(*testing.B) {
	token := transfer.NewToken()
	listen := func(node string) *transfer.Endpoint {
		endpoint, err := transfer.Listen(transfer.Config{Addr: "127.0.0.1:0", Token: token, Identity: transfer.Identity{Mesh: "bench", Node: node}})
		must(b, err)
		b.Cleanup(func() { must(b, endpoint.Close()) })
		return endpoint
	}
	sender, receiver := listen("sender"), listen("receiver")
	return func(b *testing.B) {
		out, err := sender.Dial(b.Context(), transfer.Peer{Node: "receiver", Addr: receiver.Addr()}, transfer.Raft)
		must(b, err)
		go func() {
			defer out.Close()
			for data, sent := make([]byte, chunkSize), 0; sent < benchBytes; sent += chunkSize {
				_, _ = out.Write(data) // the receiver notices
			}
		}()
		in := <-receiver.Streams(transfer.Raft)
		defer in.Close()
		for data, got := make([]byte, chunkSize), 0; got < benchBytes; got += chunkSize {
			_, err := io.ReadFull(in, data)
			must(b, err)
		}
	}
}
