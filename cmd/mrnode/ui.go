package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/dashboard"
)

func newUICommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the mesh, its jobs and its files in a browser",
		Long: `Serve a dashboard for the mesh until Ctrl-C, and print the link to it.

It listens on 127.0.0.1 only. The link holds a secret that is new at each start;
whoever has it can read the mesh's files and logs, and cancel jobs.`,
		Example: `  mrnode ui
  mrnode ui --peer 10.0.0.1:7700 --token-file token --port 7780`,
		Args: cobra.NoArgs,
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, _ []string) error {
			server, err := listenForBrowsers(dashboard.Config{Mesh: mesh, Port: int(port)})
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "The dashboard is at this link until Ctrl-C:")
			fmt.Fprintln(cmd.OutOrStdout(), server.URL())
			return server.Serve(cmd.Context())
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` of 127.0.0.1 (default: any free one)")
	return cmd
}

func listenForBrowsers(config dashboard.Config) (*dashboard.Server, error) {
	server, err := dashboard.Listen(config)
	if err != nil {
		return nil, fmt.Errorf("open the dashboard's port: %w", err)
	}
	return server, nil
}
