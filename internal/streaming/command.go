package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

const maxLabel = 60

func (c Command) given() bool { return c.Shell != "" || len(c.Argv) > 0 }

func (c Command) text() string { return cmp.Or(c.Shell, strings.Join(c.Argv, " ")) }

// label names a step in one short line.
func (c Command) label(role string) string {
	if !c.given() {
		return "identity " + role
	}
	text := strings.Join(strings.Fields(c.text()), " ")
	if len(text) > maxLabel {
		text = strings.ToValidUTF8(text[:maxLabel], "") + "..."
	}
	return role + " `" + text + "`"
}

// Words returns the pieces of the command that could be the names of files.
func (c Command) Words() []string {
	return strings.FieldsFunc(c.text(), func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"|&;<>()=`", r) })
}

// command prepares a command to run in the task's folder.
func (j *job) command(a *flow.Attempt, c Command) (cmd *exec.Cmd, err error) {
	if j.folder == nil {
		if j.folder, err = newFolder(a, j.scratch, j.Files); err != nil {
			return nil, err
		}
	}
	env := j.environment(a.Task())
	switch {
	case c.Shell != "":
		cmd = exec.Command(shell(), "-o", "pipefail", "-c", "--", c.Shell)
		env = append(env, "PATH="+lastValue(env, "PATH")+":"+j.folder.work)
	case j.folder.has(c.Argv[0]):
		cmd = exec.Command(filepath.Join(j.folder.work, c.Argv[0]), c.Argv[1:]...)
	default:
		cmd = exec.Command(c.Argv[0], c.Argv[1:]...)
	}
	cmd.Dir, cmd.Env = j.folder.work, env
	return cmd, nil
}

// shell prefers bash, since older versions of dash have no pipefail.
func shell() string {
	if _, err := exec.LookPath("bash"); err != nil {
		return "sh"
	}
	return "bash"
}

// launch starts a command. As a shell does, it takes a text without "#!" for a script.
func launch(cmd *exec.Cmd) (*exec.Cmd, error) {
	err := cmd.Start()
	if !errors.Is(err, syscall.ENOEXEC) {
		return cmd, err
	}
	script := exec.Command("/bin/sh", slices.Concat([]string{cmd.Path}, cmd.Args[1:])...)
	script.Dir, script.Env, script.Stdin, script.Stdout, script.Stderr = cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr
	return script, script.Start()
}

func lastValue(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, is := strings.CutPrefix(variable, name+"="); is {
			return value
		}
	}
	return ""
}

// environment starts from the worker's, which holds only what jobs may see. Of two
// values for one name, the later counts.
func (j *job) environment(task *plan.Task) []string {
	env := append(os.Environ(), "TMPDIR="+j.folder.temp, "PWD="+j.folder.work)
	for _, name := range slices.Sorted(maps.Keys(j.Properties)) {
		env = append(env, variableName(name)+"="+j.Properties[name])
	}
	set := func(name, oldName string, value any) {
		env = append(env, fmt.Sprintf("%s=%v", name, value), fmt.Sprintf("%s=%v", oldName, value))
	}
	isMap, kind := len(task.Splits) > 0, "r"
	if isMap {
		kind = "m"
		split := task.Splits[0]
		set("mapreduce_map_input_file", "map_input_file", j.uri(split.Path))
		set("mapreduce_map_input_start", "map_input_start", split.Offset)
		set("mapreduce_map_input_length", "map_input_length", split.Length)
	}
	id := cmp.Or(j.JobID, fmt.Sprintf("job_%d_0001", time.Unix(0, task.Config.Now).UnixMilli()))
	taskID := fmt.Sprintf("%s_%s_%06d", strings.TrimPrefix(id, "job_"), kind, task.Index)
	set("mapreduce_job_id", "mapred_job_id", id)
	set("mapreduce_task_id", "mapred_tip_id", "task_"+taskID)
	set("mapreduce_task_attempt_id", "mapred_task_id", fmt.Sprintf("attempt_%s_%d", taskID, task.Attempt))
	set("mapreduce_task_partition", "mapred_task_partition", task.Index)
	set("mapreduce_task_ismap", "mapred_task_is_map", isMap)
	if !isMap {
		set("mapreduce_job_reduces", "mapred_reduce_tasks", task.Tasks)
	}
	return append(env, j.Env...)
}

func variableName(property string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, property)
}

func (j *job) uri(path string) string {
	if inMesh, is := strings.CutPrefix(path, "mesh:"); is {
		return cmp.Or(j.MeshURI, "mesh:") + inMesh
	} else if strings.Contains(path, "://") {
		return path
	}
	return j.LocalURI + path
}
