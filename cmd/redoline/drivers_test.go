package main

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/source"
)

var driverPackage = regexp.MustCompile(`/redoline/(source/|sink/|internal/oracle)`)

func TestOnlyOneFileNamesADriver(t *testing.T) {
	commands, _ := filepath.Glob("*.go")
	checks, _ := filepath.Glob(repository + "/ops/check/*.go")
	if len(commands) == 0 || len(checks) == 0 {
		t.Fatalf("found the files %v and %v", commands, checks)
	}
	for _, path := range append(commands, checks...) {
		if path == "drivers.go" || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range file.Imports {
			if driverPackage.MatchString(imported.Path.Value) {
				t.Errorf("%s imports %s", path, imported.Path.Value)
			}
		}
	}
}

func TestAnUnknownSourceIsToldOfEveryDriver(t *testing.T) {
	const want = "REDOLINE_SOURCE must be oracle://user:password@host:1521/service, oracle+xstream://…, postgres://…, db2://… " +
		"or replay:FILE; to try Redoline without any, run redoline demo"
	_, err := source.Open(source.Options{URL: "mongodb://user:hunter2@host"})
	if !usage.Is(err) || err.Error() != want {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}
