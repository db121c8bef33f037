package validate

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const runbook = "docs/runbook.md"

func TestTheRunbookHasEveryKindOfPause(t *testing.T) {
	kinds := regexp.MustCompile(`pauseKind = "(\w+)"`).FindAllStringSubmatch(read(t, "sink/internal/phase/pause.go"), -1)
	if kinds == nil {
		t.Fatal("sink/internal/phase/pause.go names no kind of pause")
	}
	for _, kind := range kinds {
		if !strings.Contains(read(t, runbook), " | `"+kind[1]+"` | ") {
			t.Errorf("%s has no entry for a pause of the kind %s", runbook, kind[1])
		}
	}
}

func TestTheRunbookQuotesMessagesThatExist(t *testing.T) {
	var all strings.Builder
	for _, folder := range []string{"cmd", "event", "filter", "internal", "ops", "sink", "source"} {
		check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				all.WriteString(read(t, path))
			}
			return err
		}))
	}
	code := regexp.MustCompile(`" ?\+\n\s*"`).ReplaceAllString(all.String(), "")

	tables := regexp.MustCompile(`(?m)^\| Message \|.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(read(t, runbook), -1)
	if tables == nil {
		t.Fatalf("%s has no table of messages", runbook)
	}
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			for i, part := range strings.Split(strings.Split(row, "|")[1], "`") {
				if i%2 == 1 && !strings.Contains(code, part) {
					t.Errorf("%s quotes %q, which no message has", runbook, part)
				}
			}
		}
	}
}
