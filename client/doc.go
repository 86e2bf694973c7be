// Package client lets a Go program use a mesh: read and write its files, and
// submit and watch jobs. Less the checks of errors:
//
//	token, err := transfer.ParseToken(os.Getenv("MRNODE_TOKEN"))
//	mesh, err := client.Dial(ctx, client.Config{Peers: []string{"one:7700"}, Token: token})
//	defer mesh.Close()
//	id, err := mesh.Submit(ctx, client.Job{Program: "./myjob", Inputs: []string{"mesh:/logs"}, Output: "/counts"})
//	job, err := mesh.Wait(ctx, id, nil)
//	if job.State == client.Succeeded {
//		err = mesh.Cat(ctx, os.Stdout, "/counts")
//	}
//
// [Dial] reaches the mesh through any of its nodes. A call that the mesh cannot
// serve at once, as during an election, is retried for 20 seconds, at other nodes
// too, and takes effect only once.
//
// # Jobs
//
// [Client.Submit] starts a job; [Client.Prepare] shows its plan first. Follow it
// with [Client.Wait], [Client.Job] and [Client.Logs]. Wait returns no error for a
// job that failed, so check the State. Cancelling a context stops the call, and
// only [Client.Cancel] stops the job.
//
// The result of a job without an Output waits for [Client.PrintResult] or
// [Client.SaveResult], and then for [Client.DropResult].
//
// # Files
//
// Write with [Client.Put] or [Client.PutReader], read with [Client.Cat],
// [Client.ReadRange] or [Client.Get], and look with [Client.List] or [Client.Stat].
// What [Client.Remove] has taken, [Client.Restore] brings back for a day.
//
// Paths in the mesh start at "/" and may have the prefix "mesh:". A pattern is a
// path or, if nothing has that very name, a glob. Only in a [Job]'s Inputs is a
// path without the prefix local.
package client
