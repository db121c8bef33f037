package main

import (
	"context"
	"fmt"
	"net"
	"regexp"

	env "github.com/redoline/redoline/internal/settings"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/ops/monitor"
)

// HTTPSettings are those of the status page and the metrics.
type HTTPSettings struct {
	HTTPAddr  string `env:"HTTP_ADDR"`
	HTTPToken string `env:"HTTP_TOKEN" secret:"true"`
}

// validToken is what fits a header, and is too long to guess.
var validToken = regexp.MustCompile(`^[!-~]{16,1000}$`)

func (s *settings) checkHTTP() error {
	if _, ok := env.HostOf(s.HTTPAddr); s.HTTPAddr != "" && !ok {
		return usage.Errorf("REDOLINE_HTTP_ADDR must be host:port, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	if s.HTTPToken != "" && !validToken.MatchString(s.HTTPToken) {
		return usage.Errorf("REDOLINE_HTTP_TOKEN must be 16 to 1000 ASCII characters without spaces; openssl rand -hex 16 makes one")
	}
	return nil
}

// serveHTTP starts the status page, the metrics and the probes, if they have an address. The brokers must be known.
func (s *settings) serveHTTP(ctx context.Context) (stop func(), err error) {
	if s.HTTPAddr == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", s.HTTPAddr)
	if err != nil {
		return nil, fmt.Errorf("serve the status page: %w; choose another REDOLINE_HTTP_ADDR", err)
	}
	s.log.Info("serving the status page", "address", "http://"+listener.Addr().String(), "actions", s.HTTPToken != "")
	return monitor.Start(ctx, monitor.Config{Pipeline: s.pipeline(), Token: s.HTTPToken, Log: s.log}, listener), nil
}
