package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// scripts are the commands of a streaming job, and the files that they need.
type scripts struct {
	mapper, reducer string
	files           []string
}

var onlyPipeline = []string{pipelineRival}

var streamingWorkloads = []workload{
	{name: "stream-cat", data: "records", rivals: onlyPipeline, scripts: &scripts{mapper: "cat", reducer: "cat"}},
	{name: "stream-awk", data: "text", rivals: onlyPipeline, scripts: &scripts{
		mapper: `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`,
		// Appending "" has awk compare words such as "inf" and "nan" as text.
		reducer: `awk '$1 "" != word { if (n) print word "\t" n; word = $1 ""; n = 0 } { n += $2 } END { if (n) print word "\t" n }'`,
	}},
	{name: "stream-python", data: "weather", rivals: onlyPipeline, scripts: &scripts{
		mapper: "python3 examples/streaming/mapper.py", reducer: "python3 examples/streaming/reducer.py",
		files: []string{"examples/streaming/mapper.py", "examples/streaming/reducer.py"},
	}},
}

// pipelineRival needs no installing.
const pipelineRival = "pipeline"

func (s *scripts) args() []string {
	args := []string{"stream", "--mapper", s.mapper, "--reducer", s.reducer, "--reducers", "auto"}
	for _, file := range s.files {
		args = append(args, "--file", file)
	}
	return args
}

// inPipeline runs the commands around sort. They get few variables, as in a job,
// so that none like PYTHONUNBUFFERED slows only this side.
func inPipeline(ctx context.Context, b *bench, w workload) (result, error) {
	line := fmt.Sprintf(`%s < "$1" | LC_ALL=C sort | %s > "$2"`, w.scripts.mapper, w.scripts.reducer)
	return b.repeat(w, trial{
		reset: func() error { return errors.Join(os.RemoveAll(b.output()), os.Mkdir(b.output(), 0o777)) },
		command: func() *exec.Cmd {
			cmd := b.command(ctx, "bash", "-o", "pipefail", "-c", line, "bash", b.input(w), filepath.Join(b.output(), "part-00000"))
			cmd.Env = []string{"TMPDIR=" + b.scratch}
			for _, name := range []string{"PATH", "HOME", "LANG", "LC_ALL"} {
				cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
			}
			return cmd
		},
		read: b.readOutput,
	})
}
