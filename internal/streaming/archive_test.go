package streaming

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestArchiveLimits(t *testing.T) {
	files := fstest.MapFS{"a": {Data: make([]byte, 60)}, "b": {Data: make([]byte, 40)}}
	var zipped, tarred bytes.Buffer
	z, w := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	if err := errors.Join(z.AddFS(files), z.Close(), w.AddFS(files), w.Close()); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"zip": zipped.Bytes(), "tar": tarred.Bytes()} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, test := range []struct {
			bytes   int64
			entries int
			want    error
		}{{100, 2, nil}, {99, 2, errTooLarge}, {100, 1, errTooLarge}} {
			root, err := os.OpenRoot(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			to := unpacker{root: root, tick: func() {}, bytesLeft: test.bytes, entriesLeft: test.entries}
			if err := errors.Join(to.unpack(path), root.Close()); !errors.Is(err, test.want) {
				t.Errorf("%s with %+v: %v", name, test, err)
			}
		}
	}
}
