package main

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/examples/builtin"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
)

const (
	// completionPatience is how long the Tab key waits for a mesh.
	completionPatience = 700 * time.Millisecond
	maxCompletedPaths  = 1000

	meshPrefix = string(jobspec.Mesh)
)

// How each shell loads the script that "mrnode completion" prints.
var completionExamples = map[string]string{
	"bash":       "  source <(mrnode completion bash)",
	"zsh":        "  source <(mrnode completion zsh)",
	"fish":       "  mrnode completion fish | source",
	"powershell": "  mrnode completion powershell | Out-String | Invoke-Expression",
}

// addCompletion has the shell complete the arguments and flags of all commands,
// by the words that stand for them in the help.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	walkCommands(root, func(cmd *cobra.Command) {
		if cmd.Name() == "completion" {
			cmd.Short, cmd.Example = "Print the script that completes commands in a shell", completionExamples["bash"]
			for _, shell := range cmd.Commands() {
				shell.Example = completionExamples[shell.Name()]
			}
		}
		if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = completeArgument
		}
		for _, flag := range []string{"input", "output"} {
			_ = cmd.RegisterFlagCompletionFunc(flag, completeAnyPath) // most commands have neither
		}
	})
}

func walkCommands(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walkCommands(sub, visit)
	}
}

// placeholders returns the words of a usage line that the nth argument may stand for.
func placeholders(use string, n int) (candidates []string) {
	var words []string
	for _, word := range strings.Fields(use)[1:] {
		if strings.HasPrefix(word, "-") {
			break // a flag that is required; the arguments come before it
		} else if !strings.HasPrefix(word, "[-") && (strings.HasPrefix(word, "[") || !strings.HasSuffix(word, "]")) {
			words = append(words, strings.Trim(word, "[]"))
		}
	}
	repeated := false
	for i, word := range words[:min(n+1, len(words))] {
		name, repeats := strings.CutSuffix(word, "...")
		if repeated = repeated || repeats; repeated || i == n {
			candidates = append(candidates, name)
		}
	}
	return candidates
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	words := placeholders(cmd.Use, len(args))
	has := func(word string) bool { return slices.Contains(words, word) }
	inFS := strings.HasPrefix(cmd.CommandPath(), "mrnode fs ")
	switch {
	case cmd.DisableFlagParsing:
		return nil, cobra.ShellCompDirectiveDefault
	case has("JOB"):
		// With no built-in left to choose, the shell offers files.
		return startingWith(typed, slices.Sorted(maps.Keys(builtin.Jobs))), cobra.ShellCompDirectiveDefault
	case has("ID") && !inFS:
		return askMesh(cmd, typed, jobIDs), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	case has("NAME"):
		return askMesh(cmd, typed, nodeNames), cobra.ShellCompDirectiveNoFileComp
	case has("LOCAL") && len(words) > 1 && strings.HasPrefix(typed, "/"):
		if paths, directive := completeMeshPath(cmd, typed); len(paths) > 0 {
			return paths, directive
		}
		return nil, cobra.ShellCompDirectiveDefault
	case len(words) == 0:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case inFS && !has("LOCAL"):
		return completeMeshPath(cmd, typed)
	}
	return completeAnyPath(cmd, args, typed)
}

// completeAnyPath leaves local paths to the shell.
func completeAnyPath(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.HasPrefix(typed, meshPrefix) {
		return completeMeshPath(cmd, typed)
	}
	return nil, cobra.ShellCompDirectiveDefault
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func completeMeshPath(cmd *cobra.Command, typed string) ([]string, cobra.ShellCompDirective) {
	if typed == "" || typed == meshPrefix {
		typed += "/"
	}
	// The folder is kept as it was typed, with or without the prefix.
	folder := typed[:strings.LastIndexByte(typed, '/')+1]
	if folder == "" && strings.HasPrefix(typed, meshPrefix) {
		folder = meshPrefix
	}
	paths := askMesh(cmd, typed, func(ctx context.Context, mesh *client.Client) (paths []string, err error) {
		infos, _, err := mesh.ListPage(ctx, globEscaper.Replace(typed)+"*", "", maxCompletedPaths)
		for _, info := range infos {
			name := folder + path.Base(info.Path)
			if info.Folder {
				name += "/"
			}
			paths = append(paths, name)
		}
		return asWords(paths), err
	})
	if len(paths) == 1 && strings.HasSuffix(paths[0], "/") {
		return paths, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return paths, cobra.ShellCompDirectiveNoFileComp
}

// askMesh returns the choices that start with typed, and none if no mesh answers soon.
func askMesh(cmd *cobra.Command, typed string, choices func(context.Context, *client.Client) ([]string, error)) []string {
	if cmd.Flag("peer") == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	cmd.SetContext(ctx)
	mesh, err := connect(cmd)
	if err != nil {
		return nil
	}
	defer mesh.Close()
	all, _ := choices(ctx, mesh) // a message would land in the middle of the user's line
	return startingWith(typed, all)
}

// jobIDs lists the newest first, each with a description after a tab.
func jobIDs(ctx context.Context, mesh *client.Client) (ids []string, err error) {
	jobs, err := mesh.Jobs(ctx)
	for _, job := range slices.Backward(jobs) {
		ids = append(ids, cobra.CompletionWithDesc(job.ID, term.Safe(job.Name)+", "+string(job.State)))
	}
	return ids, err
}

func nodeNames(ctx context.Context, mesh *client.Client) (names []string, err error) {
	status, err := mesh.Status(ctx)
	for _, node := range status.Nodes {
		names = append(names, node.Name)
	}
	return asWords(names), err
}

// asWords drops the names that a terminal, or a shell's completion script, could act on.
func asWords(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return term.Safe(name) != name || strings.ContainsAny(name, "$`") })
}

func startingWith(typed string, choices []string) []string {
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) })
}
