package main

import (
	"path/filepath"
	"strings"
)

// targetAddress returns REDOLINE_SINK without its log-in and options, which may hold secrets.
func targetAddress(url string) string {
	scheme, rest, _ := strings.Cut(url, ":")
	scheme = strings.ToLower(scheme)
	place, options, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
	switch {
	case scheme == "sqlite", scheme == "file":
		path, _ := filepath.Abs(place) // without a working directory, the target cannot be opened either
		return scheme + ":" + path
	case strings.Contains(options, "@"): // the ? may be part of a password
		return scheme + "://"
	}
	return scheme + "://" + place[strings.LastIndex(place, "@")+1:]
}
