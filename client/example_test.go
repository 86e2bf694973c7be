package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/transfer"
)

// This stores a file, counts its words and prints the counts.
func Example() {
	token, err := transfer.ParseToken(os.Getenv("MRNODE_TOKEN"))
	if err == nil {
		err = countWords(context.Background(), client.Config{Peers: []string{"127.0.0.1:7700"}, Token: token})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func countWords(ctx context.Context, config client.Config) error {
	mesh, err := client.Dial(ctx, config)
	if err != nil {
		return err
	}
	defer mesh.Close()
	if _, err := mesh.PutReader(ctx, strings.NewReader("a b a\n"), "/notes", client.PutOptions{}); err != nil {
		return err
	}
	id, err := mesh.Submit(ctx, client.Job{Program: "wordcount", Inputs: []string{"mesh:/notes"}, Output: "/counts"})
	if err != nil {
		return err
	}
	job, err := mesh.Wait(ctx, id, nil)
	if err != nil {
		return err
	}
	if job.State != client.Succeeded {
		return fmt.Errorf("job %s %s: %s", id, job.State, job.Error)
	}
	return mesh.Cat(ctx, os.Stdout, "/counts")
}
