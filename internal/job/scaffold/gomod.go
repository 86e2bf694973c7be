package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// dependencies lists the modules whose packages end up in a job. The rest of
// this module's requirements are the mesh's, and a job has no use for them.
var dependencies = []string{
	"github.com/bmatcuk/doublestar/v4",
	"github.com/dustin/go-humanize",
	"github.com/fxamacker/cbor/v2",
	"github.com/gofrs/flock",
	"github.com/klauspost/compress",
	"github.com/klauspost/cpuid/v2",
	"github.com/minio/minlz",
	"github.com/spf13/pflag",
	"github.com/x448/float16",
	"github.com/zeebo/xxh3",
	"golang.org/x/sys",
	"golang.org/x/text",
}

// goMods returns the go.mod of a job and of its copy of mr, with the versions of ours.
func goMods(name string, ours []byte) (job, copied []byte, err error) {
	parsed, err := modfile.Parse("go.mod", ours, nil)
	if err != nil {
		return nil, nil, err
	}
	var requirements strings.Builder
	for _, required := range parsed.Require {
		if slices.Contains(dependencies, required.Mod.Path) {
			fmt.Fprintf(&requirements, "\t%s %s // indirect\n", required.Mod.Path, required.Mod.Version)
		}
	}
	// The prefix keeps a job called "sort" from clashing with the standard library.
	const jobFormat = `module jobs/%[1]s

go %[2]s

require %[3]s v0.0.0

require (
%[4]s)

// The job API, as the mrnode that wrote this module has it.
replace %[3]s => ./%[5]s
`
	self, goVersion := parsed.Module.Mod.Path, parsed.Go.Version
	job = fmt.Appendf(nil, jobFormat, name, goVersion, self, &requirements, copyDir)
	copied = fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire (\n%s)\n", self, goVersion, &requirements)
	return job, copied, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// jobName makes a plain word of a folder's name.
func jobName(folder string) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(folder, "-"), "-_")
	if module.CheckImportPath(name) != nil {
		return "job"
	}
	return name
}
