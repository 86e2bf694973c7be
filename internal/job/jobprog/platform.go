package jobprog

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"io/fs"
	"os"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	mrPackage      = "github.com/mrmesh/mrnode/mr"
	commandPackage = "github.com/mrmesh/mrnode/cmd/mrnode"
)

// platformOf returns the platform, such as "linux/amd64", that a job program was
// built for. Any other file is an error of kind wire.Invalid.
func platformOf(programPath string) (string, error) {
	stat, err := os.Stat(programPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", wire.Errorf(wire.NotFound, "job %q does not exist", programPath)
	}
	if err != nil {
		return "", err
	}
	if !stat.Mode().IsRegular() {
		return "", notAJob(programPath, "it is not a regular file")
	}
	info, err := buildinfo.ReadFile(programPath)
	if errors.Is(err, fs.ErrPermission) {
		return "", err
	}
	if err != nil {
		return "", notAJob(programPath, "it was not built by Go; `mrnode stream` runs scripts and other programs")
	}
	if info.Path == commandPackage { // it calls mr.Main for the built-ins
		return "", notAJob(programPath, "it is mrnode itself")
	}
	program, err := os.ReadFile(programPath)
	if err != nil {
		return "", err
	}
	if !callsMain(program) {
		return "", notAJob(programPath, "it does not call mr.Main")
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"], nil
}

func notAJob(path, why string) error {
	return wire.Errorf(wire.Invalid, "%q is not an mr job program: %s", path, why)
}

// callsMain looks for mr.Main among the NUL-terminated function names that the
// runtime keeps for stack traces, even in a stripped program. The linker drops
// functions that nothing calls.
func callsMain(program []byte) bool {
	return bytes.Contains(program, append([]byte(mrPackage+".Main"), 0))
}
