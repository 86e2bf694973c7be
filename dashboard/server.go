// Package dashboard owns the web page that shows a mesh, and the server on
// loopback behind it. It is a client of the mesh like any other.
package dashboard

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/mrmesh/mrnode/client"
)

//go:embed web
var embedded embed.FS

// Mesh is what the dashboard needs of a [client.Client].
type Mesh interface {
	Status(ctx context.Context) (client.MeshStatus, error)
	Activity(ctx context.Context, since client.Time) (client.Activity, error)
	Job(ctx context.Context, id string) (client.JobInfo, error)
	Cancel(ctx context.Context, id string) error
	ReadLog(ctx context.Context, job string, attempt client.AttemptInfo, offset, length int64) (client.LogPiece, error)
	Stat(ctx context.Context, patterns ...string) ([]client.FileInfo, error)
	ListPage(ctx context.Context, pattern, after string, limit int) ([]client.FileInfo, bool, error)
	ReadRange(ctx context.Context, w io.Writer, path string, offset, length int64) error
}

// Config describes a dashboard.
type Config struct {
	Mesh Mesh
	// Port is on 127.0.0.1. Zero takes any free one.
	Port int
	// Processes holds, by name, the nodes that get buttons to kill, freeze and restart them.
	Processes map[string]Process
}

// Server is a dashboard that listens.
type Server struct {
	Config
	listener net.Listener
	token    string
	feed     *feed
}

// Listen opens the dashboard's port. [Server.Serve] must follow, and closes it.
func Listen(config Config) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(config.Port)))
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, listener: listener, token: rand.Text(), feed: newFeed(config.Mesh)}
	s.publishProcesses()
	return s, nil
}

// URL returns the link to the dashboard. It holds a secret, which lasts as long as the server.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// Serve answers browsers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{
		Handler:           guard(s.token, s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports what matters
	go s.feed.run(ctx, s.publishProcesses)
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	web, _ := fs.Sub(embedded, "web") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(web))
	mux.Handle("GET /api/live", s.feed)
	mux.Handle("GET /api/jobs/{job}", answer(s.job))
	mux.Handle("GET /api/jobs/{job}/logs/{attempt}", answer(s.log))
	mux.Handle("GET /api/files/{path...}", answer(s.file))
	mux.Handle("GET /api/preview/{path...}", answer(s.preview))
	mux.Handle("POST /api/jobs/{job}/cancel", answer(s.cancel))
	mux.Handle("POST /api/nodes/{node}/{action}", answer(s.control))
	return mux
}
