package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	const small, over = "DROP ROLE r;", 4<<20 + 1
	for _, tt := range []struct {
		rules, script string
		code          int
		want          string
	}{
		{strings.Repeat("\n", over), small, 2, "rules.prm is larger than 4 MiB"},
		{"\nMAP a.b, TARGET a.b, WHERE " + strings.Repeat("(", 101), small,
			2, "rules.prm, line 2: parentheses nest deeper than 100 levels"},
		{"", small + "\nCOMMENT ON TABLE t IS '" + strings.Repeat("x", over) + "';",
			2, "release.sql: line 2: the statement is longer than 4 MiB"},
		{"", small + "\nCREATE TABLE hr.t (n NUMBER DEFAULT " + strings.Repeat("(", 201) + ";", 3, "200"},
	} {
		c := exec.CommandContext(t.Context(), "redoline", "explain", "release.sql")
		c.Dir = t.TempDir()
		c.Env = []string{"REDOLINE_SINK_RULES=rules.prm"}
		for name, text := range map[string]string{"rules.prm": tt.rules, "release.sql": tt.script} {
			if err := os.WriteFile(filepath.Join(c.Dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		out, err := c.CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != tt.code || !strings.Contains(string(out), tt.want) {
			t.Errorf("got %v, %.900s\nwant exit status %d, %s", err, out, tt.code, tt.want)
		}
	}
}
