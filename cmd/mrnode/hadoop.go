package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/hadoop"
)

// commandLine returns the arguments for the root command. Under one of Hadoop's
// names, the binary is "mrnode hadoop".
func commandLine(args []string) []string {
	if slices.Contains([]string{"hadoop", "hdfs", "mapred"}, filepath.Base(args[0])) {
		return append([]string{"hadoop"}, args[1:]...)
	}
	return args[1:]
}

func newHadoopCommand() *cobra.Command {
	var configDir string
	cmd := &cobra.Command{
		Use:   "hadoop [flags] jar|streaming|fs|dfs|version ...",
		Short: "Take Hadoop's command lines for streaming jobs and files",
		Long: `Take Hadoop's command lines for streaming jobs and files. So does this binary
when it is called hadoop, hdfs or mapred.

Plain and hdfs:// paths are in the mesh, and file:// paths are local. A job with
only local paths and no peer runs embedded. Java jars do not run: "jar" takes
any jar's name, and then the options of Hadoop Streaming.

"streaming -help" and "fs -help" list the options.`,
		Example: `  mrnode hadoop fs -put readings /readings
  mrnode hadoop jar hadoop-streaming.jar -files map.py,reduce.py \
      -input /readings -output /maxima -mapper map.py -reducer reduce.py
  mrnode hadoop fs -cat '/maxima/part-*'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			cli := hadoop.CLI{
				Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), ConfigDir: configDir,
				HasPeer: givenPeers(cmd) != "", Connect: func() (*client.Client, error) { return connect(cmd) },
			}
			os.Exit(cli.Run(cmd.Context(), args)) // Hadoop's exit codes are not mrnode's
			return nil
		},
	}
	cmd.Flags().StringVar(&configDir, "config", os.Getenv("HADOOP_CONF_DIR"), "read core-site.xml and mapred-site.xml in `DIR` (or set HADOOP_CONF_DIR)")
	cmd.Flags().SetInterspersed(false)
	addMeshFlags(cmd)
	return cmd
}
