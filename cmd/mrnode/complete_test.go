package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	root, _ := newRootCommand()
	walkCommands(root, func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%q needs a short description, and an example of itself", cmd.CommandPath())
		}
	})
}

// completes returns what the Tab key offers at the end of line, and then cobra's directive.
func (u *user) completes(line string) string {
	u.Helper()
	var words []string
	for choice := range strings.Lines(u.ok(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...)...)) {
		words = append(words, strings.TrimSpace(choice))
	}
	return strings.Join(words, " ")
}

func TestCompletionWithoutAMesh(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"run wo": "wordcount :0", "run sort -i ": ":0", "job show ": ":36", "fs ls /": ":4", "fs put ": ":0", "status ": ":4",
	} {
		u.equal(line+u.completes(line), line+want)
	}
}

func TestCompletionFromAMesh(t *testing.T) {
	u, _ := newMeshUser(t)
	for _, name := range []string{"apple", "apricot", "[x]/inner", "a$(date)"} {
		u.write("tree/"+name, "text\n")
	}
	u.ok("fs", "put", "tree", "/tab")
	id := strings.TrimSpace(u.ok("run", "wordcount", "-i", "mesh:/tab/apple", "-o", "mesh:/tabbed", "--detach"))
	for line, want := range map[string]string{
		"fs cat /tab/a":           "/tab/apple /tab/apricot :4",
		"fs ls /x /tab/[":         "/tab/[x]/ :6",
		"fs get /tab/[x]/":        "/tab/[x]/inner :4",
		"fs put local /tab/app":   "/tab/apple :4",
		"run sort -i mesh:/tab/[": "mesh:/tab/[x]/ :6",
		"drain b":                 "b :4",
		"job logs " + id[:8]:      id + " :36",
	} {
		// On a busy machine the mesh may miss the moment for which completion waits.
		got := u.completes(line)
		for tries := 0; strings.HasPrefix(got, ":") && tries < 20; tries++ {
			got = u.completes(line)
		}
		u.equal(line+got, line+want)
	}
	u.equal(u.completes("fs get /tab/apple /tab/"), ":0")
}
