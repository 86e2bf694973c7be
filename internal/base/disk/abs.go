package disk

import (
	"os"
	"path/filepath"
	"syscall"
)

// Abs is filepath.Abs for a path that a user gave. That one trusts $PWD, so in a
// folder that was entered through a link it takes ".." for another folder than
// the system does.
func Abs(path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	here, err := syscall.Getwd()
	if err != nil {
		return "", os.NewSyscallError("getwd", err)
	}
	return filepath.Join(here, path), nil
}
