package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/hadoop"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/streaming"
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
			os.Exit(runHadoop(cmd, configDir, args)) // Hadoop's exit codes are not mrnode's
			return nil
		},
	}
	cmd.Flags().StringVar(&configDir, "config", os.Getenv("HADOOP_CONF_DIR"), "read core-site.xml and mapred-site.xml in `DIR` (or set HADOOP_CONF_DIR)")
	cmd.Flags().SetInterspersed(false)
	addMeshFlags(cmd)
	return cmd
}

func runHadoop(cmd *cobra.Command, configDir string, args []string) int {
	files := &meshFiles{cmd: cmd}
	defer files.close()
	cli := hadoop.CLI{
		Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), ConfigDir: configDir,
		Mesh: func(replicas int, blockSize int64) hfs.Mesh {
			files.options = client.PutOptions{Replicas: replicas, BlockSize: blockSize, FollowLinks: true}
			return files
		},
		RunJob: func(job hadoop.Job, narrator jobcli.Narrator) error { return runHadoopJob(cmd, job, narrator) },
	}
	return cli.Run(cmd.Context(), args)
}

// runHadoopJob goes the way of "mrnode run", under a command of its own that has those flags.
func runHadoopJob(parent *cobra.Command, job hadoop.Job, narrator jobcli.Narrator) error {
	cmd := &cobra.Command{}
	cmd.SetContext(parent.Context())
	cmd.SetErr(struct{ io.Writer }{parent.ErrOrStderr()}) // no terminal, and so no bars
	cmd.Flags().AddFlagSet(parent.PersistentFlags())
	f := runFlags{narrator: narrator, detach: job.Detach}
	f.register(cmd)
	f.Inputs = job.Inputs
	for flag, value := range map[string]string{
		"output": job.Output, "name": job.Name, "delimiter": strings.ReplaceAll(job.Delimiter, `\`, `\\`),
		"split-size": unlessZero(job.SplitSize), "replicas": unlessZero(int64(job.Replicas)), "task-timeout": job.TaskTimeout.String(),
	} {
		if value == "" {
			continue
		}
		if err := cmd.Flags().Set(flag, value); err != nil {
			return err
		}
	}
	return f.withStreaming(cmd, job.Spec, func() error { return f.run(cmd, streaming.Name) })
}

func unlessZero(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}
