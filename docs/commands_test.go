package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	flagsOfLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
	invocation  = regexp.MustCompile(`(?m)(?:^\s*|[|;&] |[(]|sudo |go run \./cmd/)mrnode( [^|;&)#\n]*)`)
	quoted      = regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"`)
	bareFlag    = regexp.MustCompile(`^--[a-z][a-z-]*`)
	// foreignFlags are those of other programs that the pages name by themselves.
	foreignFlags = []string{"--build-arg", "--network"}
)

// reference has each command's flags by its path, such as "mrnode fs put". A test
// of cmd/mrnode keeps the page that it comes from equal to the real commands.
type reference map[string][]string

func readReference(t *testing.T) reference {
	p := readPage(t, "docs/commands.md")
	commands := reference{"mrnode": {"-h", "--help", "--version"}}
	for i, title := range heading.FindAllStringSubmatch(p.prose, -1)[1:] {
		path := title[1]
		flags := slices.Clone(commands[path[:strings.LastIndex(path, " ")]])
		for _, match := range flagsOfLine.FindAllStringSubmatch(p.blocks[i].text, -1) {
			flags = append(flags, match[1], match[2])
		}
		commands[path] = flags
	}
	return commands
}

func (r reference) isGroup(path string) bool {
	for other := range r {
		if strings.HasPrefix(other, path+" ") {
			return true
		}
	}
	return false
}

// check returns an error for a command or flag that mrnode lacks.
func (r reference) check(args []string) error {
	path := "mrnode"
	for _, arg := range args {
		switch flag, _, _ := strings.Cut(arg, "="); {
		case path == "mrnode hadoop", arg == "COMMAND":
			return nil
		case strings.HasPrefix(arg, "-") && arg != "-":
			if !slices.Contains(r[path], flag) {
				return fmt.Errorf("%s has no flag %s", path, flag)
			}
		case r.isGroup(path):
			if path += " " + arg; r[path] == nil {
				return fmt.Errorf("there is no command %s", path)
			}
		}
	}
	return nil
}

func (r reference) checkScript(t *testing.T, place, script string) {
	script = quoted.ReplaceAllString(strings.ReplaceAll(script, "\\\n", " "), "text")
	for _, match := range invocation.FindAllStringSubmatch(script, -1) {
		if err := r.check(strings.Fields(match[1])); err != nil {
			t.Errorf("%s: %v", place, err)
		}
	}
}

func (r reference) hasFlag(flag string) bool {
	for _, flags := range r {
		if slices.Contains(flags, flag) {
			return true
		}
	}
	return slices.Contains(foreignFlags, flag)
}

func TestCommandsAndFlagsExist(t *testing.T) {
	commands := readReference(t)
	for _, p := range readPages(t, "README.md", "docs/*.md") {
		for _, b := range p.blocks {
			if b.language == "sh" {
				commands.checkScript(t, b.place, b.text)
			}
		}
		for _, code := range inlineCode.FindAllStringSubmatch(p.prose, -1) {
			commands.checkScript(t, p.name, code[1])
			if flag := bareFlag.FindString(code[1]); flag != "" && !commands.hasFlag(flag) {
				t.Errorf("%s: no command has the flag %s", p.name, flag)
			}
		}
	}
}
