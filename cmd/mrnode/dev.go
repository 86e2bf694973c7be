package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/dashboard"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/job/jobrun"
)

func newDevCommand() *cobra.Command {
	var config devmesh.Config
	var slots int
	var memory term.Size
	var uiPort uint16
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run a mesh on this machine until Ctrl-C",
		Long: `Run a mesh of real node processes on this machine until Ctrl-C.

It prints two variables that point other commands at the mesh, and a link to a
dashboard, where you can kill, freeze and restart nodes and watch a job go on.`,
		Example: "  mrnode dev --nodes 3",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			mesh, err := jobrun.StartMesh(cmd.Context(), config, slots, int64(memory))
			if err != nil {
				return err
			}
			return errors.Join(serveDev(cmd, mesh, int(uiPort)), mesh.Close())
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&config.Nodes, "nodes", 3, "how many nodes")
	flags.StringVar(&config.Dir, "data", "", "keep the nodes' data in `DIR` (default: a temporary folder)")
	flags.IntVar(&config.FirstPort, "port", 0, "listen on consecutive ports from this one (default: any free ones)")
	flags.Uint16Var(&uiPort, "ui-port", 0, "serve the dashboard on this `PORT` of 127.0.0.1 (default: any free one)")
	flags.IntVar(&slots, "slots", 0, "tasks to run at once on each node (default: a share of the cores)")
	flags.Var(&memory, "memory", "memory for the tasks of all nodes together (default: half of the machine's)")
	return cmd
}

// serveDev says how to reach the mesh, and serves its dashboard until the command is interrupted.
func serveDev(cmd *cobra.Command, mesh *devmesh.Mesh, port int) error {
	connection, err := mesh.Dial(cmd.Context())
	if err != nil {
		return err
	}
	defer connection.Close()
	processes := map[string]dashboard.Process{}
	for _, n := range mesh.Nodes() {
		processes[n.Name] = n
	}
	server, err := listenForBrowsers(dashboard.Config{Mesh: connection, Port: port, Processes: processes})
	if err != nil {
		return err
	}
	rows := [][]string{{"NODE", "ADDRESS", "PID", "DATA"}}
	for _, n := range mesh.Nodes() {
		rows = append(rows, []string{n.Name, n.Addr(), fmt.Sprint(n.Pid()), n.DataDir})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s\nDashboard: %s\n\nThe mesh is ready; Ctrl-C stops it. To use it from another terminal:\n", term.Table("", rows), server.URL())
	fmt.Fprintf(cmd.OutOrStdout(), "export MRNODE_PEER=%s\nexport MRNODE_TOKEN_FILE=%s\n", strings.Join(mesh.Peers(), ","), shellWord(mesh.TokenFile()))
	return server.Serve(cmd.Context())
}

// shellWord quotes text, if need be, so that a shell takes it as one word.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
