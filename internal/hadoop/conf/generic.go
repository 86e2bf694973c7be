package conf

import (
	"fmt"
	"slices"
	"strings"
)

// Generic holds the generic options that are not properties.
type Generic struct {
	// Files and Archives are paths, each with an optional #name.
	Files, Archives []string
	// Idle names the options that were given and mean nothing without Java.
	Idle []string
}

// IsGeneric reports whether arg is a generic option.
func IsGeneric(arg string) bool {
	return strings.HasPrefix(arg, "-D") ||
		slices.Contains([]string{"conf", "fs", "jt", "files", "archives", "libjars", "tokenCacheFile"}, OptionName(arg))
}

// OptionName returns an option without its one or two dashes, or "" for another argument.
func OptionName(arg string) string {
	if name, ok := strings.CutPrefix(arg, "-"); ok {
		return strings.TrimPrefix(name, "-")
	}
	return ""
}

// TakeGeneric applies the generic options that args start with, and returns the rest.
func (c *Conf) TakeGeneric(args []string) (generic Generic, rest []string, err error) {
	var definitions []string // they win over files, whatever their order
	for len(args) > 0 && IsGeneric(args[0]) {
		option := args[0]
		if definition, joined := strings.CutPrefix(option, "-D"); joined && definition != "" {
			definitions, args = append(definitions, definition), args[1:]
			continue
		}
		if len(args) < 2 {
			return generic, nil, fmt.Errorf("%s needs a value", option)
		}
		switch value := args[1]; OptionName(option) {
		case "D":
			definitions = append(definitions, value)
		case "fs":
			definitions = append(definitions, "fs.defaultFS="+value)
		case "conf":
			if err := c.Load(value); err != nil {
				return generic, nil, fmt.Errorf("-conf: %w", err)
			}
		case "files":
			generic.Files = append(generic.Files, strings.Split(value, ",")...)
		case "archives":
			generic.Archives = append(generic.Archives, strings.Split(value, ",")...)
		default:
			generic.Idle = append(generic.Idle, option)
		}
		args = args[2:]
	}
	for _, definition := range definitions {
		if err := c.Define(definition); err != nil {
			return generic, nil, fmt.Errorf("-D: %w", err)
		}
	}
	return generic, args, nil
}

// LocalByDefault reports whether paths without a scheme are local.
func (c *Conf) LocalByDefault() bool {
	name := strings.ToLower(c.Word("fs.defaultFS"))
	if name == "local" || strings.HasPrefix(name, "file:") {
		return true
	}
	if strings.Contains(name, "://") && !strings.HasPrefix(name, "hdfs://") {
		c.Refuse("fs.defaultFS", "the default file system must be hdfs:// (the mesh) or file:///")
	}
	return false
}
