package main

import (
	"strings"

	"github.com/redoline/redoline/internal/address"
)

// checkURLs refuses, before anything can quote it, a URL whose password would not be read as one.
func (s *settings) checkURLs() error {
	urls := [][2]string{
		{"SOURCE", s.Source}, {"SINK", s.Sink}, {"SELFTEST_LOGIN", s.SelftestLogin}, {"REGISTRY_URL", s.RegistryURL}, {"KAFKA_OAUTH_URL", s.OAuthURL},
	}
	for _, setting := range urls {
		name, url := setting[0], setting[1]
		switch scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); scheme {
		case "sqlite", "file", "replay": // a path has no password
		default:
			if err := address.Check(url); err != nil {
				return usagef("%s%s: %w", envPrefix, name, err)
			}
		}
	}
	return nil
}
