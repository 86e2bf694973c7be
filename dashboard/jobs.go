package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// logTail is how much of a log's end is shown.
const logTail = 256 << 10

func (s *Server) job(ctx context.Context, req *http.Request) (any, error) {
	return s.Mesh.Job(ctx, req.PathValue("job"))
}

func (s *Server) cancel(ctx context.Context, req *http.Request) (any, error) {
	return nil, s.Mesh.Cancel(ctx, req.PathValue("job"))
}

func (s *Server) log(ctx context.Context, req *http.Request) (any, error) {
	id, err := strconv.ParseUint(req.PathValue("attempt"), 10, 64)
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "%q is not an attempt's number", req.PathValue("attempt"))
	}
	attempt := client.AttemptInfo{ID: client.AttemptID(id), NodeID: req.FormValue("node")}
	piece, err := s.Mesh.ReadLog(ctx, req.PathValue("job"), attempt, -logTail, logTail)
	if err != nil {
		return nil, fmt.Errorf("the node that has the log does not give it: %w", err)
	}
	return excerpt{Text: string(piece.Text), From: piece.Offset, To: piece.Offset + int64(len(piece.Text))}, nil
}
