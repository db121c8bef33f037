package main

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/address"
)

// Every command reads the settings first, and that connects to nothing.
func TestAnUnescapedPasswordIsRefusedUnquoted(t *testing.T) {
	for name, url := range map[string]string{
		"REDOLINE_SOURCE":         "postgres://user:p@hunter2@127.0.0.1/shop",
		"REDOLINE_SINK":           "postgresql://user:p@hunter2@127.0.0.1/shop",
		"REDOLINE_SELFTEST_LOGIN": "oracle://user:p@hunter2?a=b@127.0.0.1:1521/service",
		"REDOLINE_REGISTRY_URL":   "http://user:p@hunter2/x@127.0.0.1:8081",
	} {
		_, err := loadSettings(map[string]string{name: url})
		if err == nil || !strings.Contains(err.Error(), name+": "+address.ErrStrayAt.Error()) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := loadSettings(map[string]string{"REDOLINE_SINK": "file:///data/me@home"}); err != nil {
		t.Error(err)
	}
}
