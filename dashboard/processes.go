package dashboard

import (
	"context"
	"net/http"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Process is a node that runs on this machine, for the user to disturb.
type Process interface {
	// Running is true of a frozen node too.
	Running() bool
	Frozen() bool
	Kill()
	Freeze()
	Thaw()
	Restart(context.Context) error
}

func (s *Server) control(ctx context.Context, req *http.Request) (any, error) {
	process := s.Processes[req.PathValue("node")]
	if process == nil {
		return nil, wire.Errorf(wire.NotFound, "this dashboard controls no node %q", req.PathValue("node"))
	}
	defer s.publishProcesses()
	switch action := req.PathValue("action"); action {
	case "kill":
		process.Kill()
	case "freeze":
		process.Freeze()
	case "thaw":
		process.Thaw()
	case "restart":
		// A start that is cancelled kills the node, which closing the page should not do.
		return nil, process.Restart(context.WithoutCancel(ctx))
	default:
		return nil, wire.Errorf(wire.NotFound, "there is no action %q", action)
	}
	return nil, nil
}

func (s *Server) publishProcesses() {
	s.feed.change(func(m *mirror) {
		states := map[string]string{}
		for name, process := range s.Processes {
			switch {
			case !process.Running():
				states[name] = "stopped"
			case process.Frozen():
				states[name] = "frozen"
			default:
				states[name] = "running"
			}
		}
		m.setProcesses(states)
	})
}
