package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

func newStreamCommand() *cobra.Command {
	var f runFlags
	var scripts streamFlags
	cmd := &cobra.Command{
		Use:   "stream --mapper CMD [--reducer CMD] -i PATH [-o DIR]",
		Short: "Run a job whose mapper and reducer are commands, in any language",
		Long: `Run "mapper | sort | reducer" in parallel. Each command runs in a shell with
pipefail, in a folder that holds the --file files, and reads and prints lines.
A line's key is what comes before its first tab. A reducer gets all the lines of
its keys, sorted by key. Without --reducer, the mappers' lines are the result,
in input order; --reducers or a flag that orders keys has them sorted.

A task fails unless its command reads all its input and exits with 0. On stderr,
"reporter:counter:GROUP,NAME,AMOUNT" counts, "reporter:status:TEXT" sets the
task's status, and the rest is its log.

Paths, and where the job runs, are as for "mrnode run".`,
		Example: `  mrnode stream --mapper 'tr -s " " "\n"' --reducer 'uniq -c' -i notes.txt
  mrnode stream --file map.py --mapper map.py --file reduce.py --reducer reduce.py -i data -o out --reducers auto
  mrnode stream --input-format csv --mapper 'jq -r .country' --reducer 'uniq -c' -i orders.csv
  mrnode stream --mapper 'cut -f 1,3' --key-fields 2 --sort-by '-k1,1 -k2,2nr' --partition-fields 1 -i scores.tsv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return jobcli.Usagef("%v; a command with spaces needs quotes too", jobcli.StrayArgument(args[0]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := scripts.describe(cmd, &f.Job); err != nil {
				return err
			}
			return f.run(cmd)
		},
	}
	f.register(cmd)
	scripts.register(cmd)
	cmd.Flag("param").Hidden = true
	f.registerRunning(cmd)
	cmd.Flag("profile").Usage = "save one CPU profile of the engine's work, not the commands', as `FILE`"
	return cmd
}
