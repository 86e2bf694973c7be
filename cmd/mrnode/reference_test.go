package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var rewriteReference = flag.Bool("rewrite", false, "write the command reference anew")

const (
	referencePath  = "../../docs/commands.md"
	rewriteCommand = "go test ./cmd/mrnode -run CommandReference -rewrite"
	referenceWidth = 120
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	// The default data directory is made of these.
	t.Setenv("HOME", "~")
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("MRNODE_DATA", "")
	root, _ := newRootCommand()
	want := commandReference(root)
	if *rewriteReference {
		if err := os.WriteFile(referencePath, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Fatalf("%s is stale or unreadable (%v); run: %s", referencePath, err, rewriteCommand)
	}
}

func commandReference(root *cobra.Command) string {
	root.InitDefaultCompletionCmd()
	var index, sections strings.Builder
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&index, "| [`%[1]s`](#mrnode-%[1]s) | %s |\n", cmd.Name(), cmd.Short)
		describeCommand(&sections, cmd, "##")
	}
	return "<!-- Generated from the commands' help. To write it anew: " + rewriteCommand + " -->\n\n" +
		"# Command reference\n\n" +
		"This is what `mrnode COMMAND --help` prints. The flags of a group of commands, such as `fs`, apply to every command in it.\n" +
		"Sizes read like `512KiB` and `4GB`, and durations like `90s` and `2h`. See also the [exit codes](running.md#exit-codes).\n\n" +
		"| Command | What it does |\n|---|---|\n" + index.String() + sections.String()
}

func describeCommand(page *strings.Builder, cmd *cobra.Command, heading string) {
	fmt.Fprintf(page, "\n%s %s\n\n```text\n", heading, cmd.CommandPath())
	if !cmd.HasAvailableSubCommands() {
		fmt.Fprintf(page, "%s\n\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	}
	fmt.Fprintln(page, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)))
	if cmd.HasExample() {
		fmt.Fprintf(page, "\nExamples:\n%s\n", cmd.Example)
	}
	if cmd.HasAvailableLocalFlags() {
		fmt.Fprintf(page, "\nFlags:\n%s", cmd.LocalFlags().FlagUsagesWrapped(referenceWidth))
	}
	page.WriteString("```\n")
	if cmd.Name() == "completion" {
		return // its commands are cobra's, with a long text for each shell
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			describeCommand(page, sub, "###")
		}
	}
}
