// Package mutation builds the product with a fault put in, to show that a test would notice it.
package mutation

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Mutation replaces a piece of one line of a file.
type Mutation struct{ Name, File, Old, New string }

// Overlay returns the flag that makes go build see the mutated file, whose path is relative to dir.
func (m Mutation) Overlay(t *testing.T, dir string) string {
	path, err := filepath.Abs(filepath.Join(dir, m.File))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if n := strings.Count(string(text), m.Old); n != 1 {
		t.Fatalf("%s has %q %d times (error %v); point the mutation %q at the one line that is now meant", m.File, m.Old, n, err, m.Name)
	}
	scratch := t.TempDir()
	mutated, overlay := filepath.Join(scratch, "mutated.go"), filepath.Join(scratch, "overlay.json")
	list, err := json.Marshal(map[string]any{"Replace": map[string]string{path: mutated}})
	err = errors.Join(err, os.WriteFile(overlay, list, 0o600),
		os.WriteFile(mutated, []byte(strings.Replace(string(text), m.Old, m.New, 1)), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return "-overlay=" + overlay
}
