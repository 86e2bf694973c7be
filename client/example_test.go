package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/mrmesh/mrnode/client"
)

// This stores a file, sorts its lines and prints them.
func Example() {
	ctx := context.Background()
	mesh, err := client.Dial(ctx, exampleMesh()) // a Config with Peers and a Token
	if err != nil {
		log.Panic(err)
	}
	defer mesh.Close()

	if _, err := mesh.PutReader(ctx, strings.NewReader("pear\napple\nfig\n"), "/fruit", client.PutOptions{}); err != nil {
		log.Panic(err)
	}
	id, err := mesh.Submit(ctx, client.Job{Program: "sort", Inputs: []string{"mesh:/fruit"}, Output: "/sorted"})
	if err != nil {
		log.Panic(err)
	}
	job, err := mesh.Wait(ctx, id, nil)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(job.State, "after reading", job.Counters["map_input_records"], "lines")
	if err := mesh.Cat(ctx, os.Stdout, "/sorted"); err != nil {
		log.Panic(err)
	}
	// Output:
	// succeeded after reading 3 lines
	// apple
	// fig
	// pear
}

// This reads a local file, and prints a result that never gets a name in the mesh.
func ExampleClient_PrintResult() {
	ctx := context.Background()
	mesh, err := client.Dial(ctx, exampleMesh())
	if err != nil {
		log.Panic(err)
	}
	defer mesh.Close()

	id, err := mesh.Submit(ctx, client.Job{Program: "maxtemp", Inputs: []string{"../examples/weather.txt"}, Printed: true})
	if err != nil {
		log.Panic(err)
	}
	if job, err := mesh.Wait(ctx, id, nil); err != nil || job.State != client.Succeeded {
		log.Panic(err, job.Error)
	}
	if err := mesh.PrintResult(ctx, id, os.Stdout); err != nil {
		log.Panic(err)
	}
	if err := mesh.DropResult(ctx, id); err != nil {
		log.Panic(err)
	}
	// Output:
	// 1937	1
	// 1945	78
	// 1949	111
	// 1950	22
}

func ExampleClient_Restore() {
	ctx := context.Background()
	mesh, err := client.Dial(ctx, exampleMesh())
	if err != nil {
		log.Panic(err)
	}
	defer mesh.Close()

	if _, err := mesh.PutReader(ctx, strings.NewReader("keep me\n"), "/notes/today", client.PutOptions{}); err != nil {
		log.Panic(err)
	}
	if err := mesh.Remove(ctx, []string{"/notes"}, client.RemoveOptions{Recursive: true}); err != nil {
		log.Panic(err)
	}
	_, err = mesh.Stat(ctx, "/notes/today")
	fmt.Println("gone:", errors.Is(err, client.ErrNotFound))

	if _, err := mesh.Restore(ctx, []string{"/notes"}, client.RestoreOptions{}); err != nil {
		log.Panic(err)
	}
	if err := mesh.Cat(ctx, os.Stdout, "/notes/today"); err != nil {
		log.Panic(err)
	}
	// Output:
	// gone: true
	// keep me
}
