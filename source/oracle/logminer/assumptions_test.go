package logminer

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redoline/redoline/testcontainers/mutation"
)

// assumptions each put back something that Oracle does not promise.
var assumptions = []mutation.Mutation{
	{Name: "addresses rise from row to row", File: "pass.go",
		Old: "p.greatest = p.greatest.max(r.at)",
		New: "if r.at != (address{}) && r.at.before(p.greatest) && t.cursor.before(r.at) { return nil }; " +
			"p.greatest = p.greatest.max(r.at)"},
	{Name: "the cursor may move in mid-pass", File: "pass.go",
		Old: "	if err := p.windows.conn.readContents(",
		New: "defer func() { p.thread.cursor = p.greatest }(); if err := p.windows.conn.readContents("},
	{Name: "a pass shows all below its greatest address", File: "readstate.go",
		Old: "case tx.tail.log >= firstLog:",
		New: "case true: tx.restore(tx.kept); tx.tail = tx.kept; tx.tail.scn = tx.trail.greatestSCN + 1; " +
			"case tx.tail.log >= firstLog:"},
	{Name: "a statement lies within two logs", File: "reread.go",
		Old: "mayHideStatement := tx.stale &&",
		New: "mayHideStatement := false &&"},
	{Name: "a transaction that shows nothing has no statement under way", File: "locks.go",
		Old: "return large[id] })",
		New: "return false })"},
	{Name: "commits come in the order of their addresses", File: "published.go",
		Old: "if !p.Through.before(commit.at) {",
		New: "if !p.greatest().before(commit.at) {"},
	{Name: "GV$TRANSACTION tells where every transaction begins", File: "pass.go",
		Old: "p.needsStarts && !hasStart {",
		New: "false && !hasStart {"},
	{Name: "a transaction that shows no row has none below the floor", File: "pass.go",
		Old: "missedStart := p.checks() &&",
		New: "missedStart := false &&"},
	{Name: "a restart may trust narrow passes", File: "thread.go",
		Old: "t.safe.Restart = t.unchecked.After",
		New: ""},
	{Name: "no commit enters the log below the floor", File: "pass.go",
		Old: "missed > 0 {",
		New: "false {"},
	{Name: "a log switch comes soon", File: "window.go",
		Old: " || t.floors.haveExpired()",
		New: ""},
	{Name: "a ROLLBACK row ends its transaction", File: "buffer.go",
		Old: "r.op == opRollback && !isPartial(r.xid)",
		New: "r.op == opRollback"},
	{Name: "a row without an XID does not matter", File: "unattributed.go",
		Old: "if !r.isChange() {",
		New: "if true {"},
}

// Unless it is asked for, this only checks that each assumption still has its line.
func TestTheSuiteFailsWithAnAssumptionPutBack(t *testing.T) {
	for _, m := range assumptions {
		t.Run(m.Name, func(t *testing.T) {
			overlay := m.Overlay(t, ".")
			if os.Getenv("REDOLINE_TEST_MUTATE") != "1" {
				return
			}
			out, _ := exec.CommandContext(t.Context(), "go", "test", overlay, "-skip", "AnAssumptionPutBack", ".").CombinedOutput()
			var failed []string
			for line := range strings.Lines(string(out)) {
				if name, found := strings.CutPrefix(line, "--- FAIL: "); found {
					failed = append(failed, strings.Fields(name)[0])
				}
			}
			if failed == nil {
				t.Fatalf("no test failed:\n%s", out)
			}
			t.Log("it is caught by", failed)
		})
	}
}
