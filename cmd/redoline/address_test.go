package main

import (
	"testing"

	"github.com/redoline/redoline/sink"
)

func TestATargetsAddressHasNoSecret(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://app:hunter2@db:5432/replica?sslmode=require": "postgres://db:5432/replica",
		"postgres://app:hun@ter2@db/replica":                     "postgres://db/replica",
		"postgres://app:hun?ter2@db/replica":                     "postgres://",
		"postgres://db/replica?password=hun@ter2":                "postgres://",
		"kafka://a:9092,b:9092/copy?registry_token=hunter2":      "kafka://a:9092,b:9092/copy",
		"sqlite:/data/../out.db":                                 "sqlite:/out.db",
		"file:///logs?format=csv":                                "file:/logs",
	} {
		if got := sink.Address(url); got != want {
			t.Errorf("sink.Address(%q) = %q, want %q", url, got, want)
		}
	}
}
