package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	// listBatch is how many of a folder's names the page gets at once.
	listBatch = 5000
	// The bytes in one window of a preview.
	textWindow, binaryWindow = 32 << 10, 2 << 10
)

// entry is a file with its blocks, or a folder with a batch of its contents.
type entry struct {
	client.FileInfo
	// Link is the path as a URL has it, which unlike JSON keeps bytes that are not UTF-8.
	Link    string  `json:"link"`
	Entries []entry `json:"entries,omitempty"`
	More    bool    `json:"more,omitempty"`
}

func newEntry(info client.FileInfo) entry {
	return entry{FileInfo: info, Link: (&url.URL{Path: info.Path}).EscapedPath()}
}

func (s *Server) file(ctx context.Context, req *http.Request) (any, error) {
	path := "/" + req.PathValue("path")
	found, err := s.Mesh.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].Path != path { // it was taken for a glob
		return nil, wire.Errorf(wire.NotFound, "%s is not in the mesh", path)
	}
	self := newEntry(found[0])
	if !self.Folder {
		return self, nil
	}
	contents, more, err := s.Mesh.ListPage(ctx, path, req.FormValue("after"), listBatch)
	for _, info := range contents {
		self.Entries = append(self.Entries, newEntry(info))
	}
	self.More = more
	return self, err
}

// excerpt is the bytes From to To of a file or a log, as text.
type excerpt struct {
	Text   string `json:"text"`
	Binary bool   `json:"binary"`
	From   int64  `json:"from"`
	To     int64  `json:"to"`
}

func (s *Server) preview(ctx context.Context, req *http.Request) (any, error) {
	from, err := strconv.ParseInt(cmp.Or(req.FormValue("from"), "0"), 10, 64)
	if err != nil || from < 0 {
		return nil, wire.Errorf(wire.Invalid, "%q is not a place in a file", req.FormValue("from"))
	}
	var data bytes.Buffer
	if err := s.Mesh.ReadRange(ctx, &data, "/"+req.PathValue("path"), from, textWindow+1); err != nil {
		return nil, err
	}
	return newExcerpt(data.Bytes(), from), nil
}

// newExcerpt takes one window from the start of data. If more follows, it ends
// after a line, or failing that after a character.
func newExcerpt(data []byte, from int64) excerpt {
	if bytes.IndexByte(data, 0) >= 0 {
		data = data[:min(len(data), binaryWindow)]
		return excerpt{Text: hexDump(data, from), Binary: true, From: from, To: from + int64(len(data))}
	}
	if len(data) > textWindow {
		end := bytes.LastIndexByte(data[:textWindow], '\n') + 1
		if end == 0 {
			for end = textWindow; end > textWindow-utf8.UTFMax && !utf8.RuneStart(data[end]); {
				end--
			}
		}
		data = data[:end]
	}
	return excerpt{Text: string(data), From: from, To: from + int64(len(data))}
}

// hexDump is hex.Dump with offsets that count from the start of the file.
func hexDump(data []byte, from int64) string {
	var dump strings.Builder
	for line := range strings.Lines(hex.Dump(data)) {
		_, rest, _ := strings.Cut(line, " ")
		fmt.Fprintf(&dump, "%08x %s", from, rest)
		from += 16
	}
	return dump.String()
}
