package client

import (
	"bytes"
	"io"
	"testing"

	"github.com/mrmesh/mrnode/node/files/filestest"
)

// BenchmarkTransfer moves one copy of a file to and from a node in this process.
func BenchmarkTransfer(b *testing.B) {
	mesh := filestest.Start(b, 1)
	c, err := Dial(b.Context(), Config{Peers: []string{mesh.Node("a").Addr}, Token: mesh.Token})
	must(b, err)
	defer c.Close()
	data := bytes.Repeat([]byte("fifteen letters\n"), 16<<20)
	put := func(b *testing.B) {
		_, err := c.PutReader(b.Context(), bytes.NewReader(data), "/"+newRequestID(), PutOptions{Replicas: 1})
		must(b, err)
	}
	put(b)
	b.Run("cat", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			must(b, c.Cat(b.Context(), io.Discard, "/"))
		}
	})
	b.Run("put", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			put(b)
		}
	})
}
