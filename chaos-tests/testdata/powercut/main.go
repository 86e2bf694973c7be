//go:build faults

// Powercut undoes the writes that a dead node's journal shows as never synced.
package main

import (
	"log"
	"os"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

func main() {
	if err := disk.DropUnsynced(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
