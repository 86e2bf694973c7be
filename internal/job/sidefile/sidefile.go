// Package sidefile owns the copies of a job's side files on a machine that runs
// its attempts. They are not synced, and go with the job's folder.
package sidefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/singleflight"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// fetches lets attempts share one download of each file.
var fetches singleflight.Group

// Fetch returns the path of the nth file of a side input within a job's folder.
// It has download write the file, unless an earlier attempt has.
func Fetch(jobDir, input string, n int, download func(io.Writer) error) (string, error) {
	path := filepath.Join(jobDir, fmt.Sprintf("side-%x-%d", xxh3.HashString(input), n))
	_, err, _ := fetches.Do(path, func() (any, error) { return nil, fetch(path, download) })
	return path, err
}

func fetch(path string, download func(io.Writer) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	partial, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	if err := errors.Join(download(disk.Guarded(partial)), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
