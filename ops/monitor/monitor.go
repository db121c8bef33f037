// Package monitor serves the status page, its JSON, the metrics, the probes and the profiles.
//
// Its state is what is on Kafka, so every task tells of the whole pipeline.
// Only the stages' times and the profiles are the process's own.
// One view follows the topics, and only an action or a table's history makes Kafka work.
package monitor

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/status"
)

const (
	refreshEvery = 2 * time.Second
	// staleAfter is the age from which a picture is no longer taken for the present.
	staleAfter = 30 * time.Second
)

//go:embed page
var files embed.FS

// Config configures a server.
type Config struct {
	Pipeline status.Pipeline
	// Token is what an action, or a request for a profile, must present. Without one, there are neither.
	Token string
	Log   *slog.Logger
}

type server struct {
	Config
	picture atomic.Pointer[picture]
	// acted hastens the next refresh.
	acted chan struct{}
}

// A picture is all that requests are answered from. Once shared it is never modified.
type picture struct {
	// sinks is empty until Kafka has been read. If no sink is known, it has one Status for the source's sake.
	sinks  []*status.Status
	charts map[chartKey][]point
	// failure is why the last refresh failed.
	failure error
}

func (p *picture) fresh() bool { return len(p.sinks) > 0 && time.Since(p.sinks[0].Time) < staleAfter }

func newServer(c Config) *server {
	s := &server{Config: c, acted: make(chan struct{}, 1)}
	s.picture.Store(&picture{})
	return s
}

// Start serves on a listener until stop is called, which closes it.
func Start(ctx context.Context, c Config, listener net.Listener) (stop func()) {
	s := newServer(c)
	ctx, cancel := context.WithCancel(ctx)
	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	var running sync.WaitGroup
	running.Go(func() { s.follow(ctx) })
	running.Go(func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.Log.Error("the status page has stopped", "error", err)
		}
	})
	return func() {
		cancel()
		_ = web.Close() // nothing is lost with a request
		running.Wait()
	}
}

// follow keeps the picture up to date until ctx ends.
func (s *server) follow(ctx context.Context) {
	for all, err := range s.Pipeline.Watch(ctx) {
		if last := s.picture.Load(); err != nil && last.failure == nil {
			s.Log.Warn("the status page and the metrics cannot read Kafka; trying again", "error", err)
		}
		s.take(all, err)
		select {
		case <-time.After(refreshEvery):
		case <-s.acted:
			_ = retry.Sleep(ctx, 300*time.Millisecond) // for the task to answer; Watch sees an ended ctx
		case <-ctx.Done():
		}
	}
}

func (s *server) take(all []*status.Status, failure error) {
	next := *s.picture.Load()
	next.failure = failure
	if failure == nil {
		if len(all) > 1 && !all[0].SinkSeen { // a source has the default name, whatever its sinks are called
			all = slices.Delete(all, 0, 1)
		}
		next.sinks = all
		next.charts = extend(next.charts, all)
	}
	s.picture.Store(&next)
}

// These answer while no token is set.
const (
	actionsOff  = "this page is read-only; set REDOLINE_HTTP_TOKEN, or use redoline resume"
	profilesOff = "profiles are off; set REDOLINE_HTTP_TOKEN"
)

func (s *server) routes() http.Handler {
	page, _ := fs.Sub(files, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /api/status", s.status)
	mux.HandleFunc("GET /api/charts", s.charts)
	mux.HandleFunc("GET /api/history", s.history)
	mux.HandleFunc("GET /api/token", s.authorized(actionsOff, acceptToken))
	mux.HandleFunc("POST /api/actions", s.authorized(actionsOff, s.act))
	mux.HandleFunc("GET /debug/pprof/", s.authorized(profilesOff, profiles()))
	mux.Handle("GET /metrics", collector{s.Pipeline.Prefix, s.picture.Load}.handler(s.Log))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", s.ready)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
			"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func acceptToken(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, struct{}{}) }

// ready holds from the first read of Kafka on. If an outage ended it, a load
// balancer would take the page away just when it is needed.
func (s *server) ready(w http.ResponseWriter, _ *http.Request) {
	if len(s.picture.Load().sinks) == 0 {
		http.Error(w, "Kafka has not been read yet", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}
