package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// answerTimeout outlasts an election.
const answerTimeout = 10 * time.Second

var errSilent = wire.Errorf(wire.Unavailable, "the mesh did not answer in time; it may have no leader, or the node that has the data may be down")

// answer is a handler whose result is sent as JSON, and whose error as plain text.
type answer func(context.Context, *http.Request) (any, error)

func (a answer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithTimeout(req.Context(), answerTimeout)
	defer cancel()
	result, err := a(ctx, req)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errSilent
	}
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(result) // the browser has gone
}

func statusOf(err error) int {
	switch wire.KindOf(err) {
	case wire.Invalid:
		return http.StatusBadRequest
	case wire.NotFound:
		return http.StatusNotFound
	default:
		return http.StatusBadGateway
	}
}
