//go:build live

package testcontainers

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	ora "github.com/redoline/redoline/internal/oracle"
)

func TestLiveSelftestPasses(t *testing.T) {
	url, owner := Oracle(t), "REDOLINE_"+rand.Text()[:8]
	liveSchema(t, url, owner)
	// A failure's files are to outlast the test.
	cmd := cli{"SOURCE": url}.command(t.Context(), t, "selftest", "--schema", owner, "--timeout", "5m", "--output", os.TempDir())
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("redoline selftest: %v", err)
	}
}

// liveSchema makes a user that lasts as long as the test, and returns what
// runs statements in its schema and then commits.
func liveSchema(t *testing.T, url, owner string) (run func(statements string)) {
	connector, pdb, err := ora.Connector(url)
	if err != nil {
		t.Fatal(err)
	}
	session, err := ora.Open(context.WithoutCancel(t.Context()), connector, pdb) // the clean-up needs it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	run = func(statements string) {
		t.Helper()
		// The driver commits after each statement, so they all go in one block.
		block := ""
		for statement := range strings.SplitSeq(statements, "; ") {
			block += "EXECUTE IMMEDIATE q'[" + statement + "]'; "
		}
		if err := session.Exec("BEGIN " + block + "COMMIT; END;"); err != nil {
			t.Fatalf("%s: %v", statements, err)
		}
	}
	run("CREATE USER " + owner + " NO AUTHENTICATION; GRANT UNLIMITED TABLESPACE TO " + owner)
	t.Cleanup(func() { run("DROP USER " + owner + " CASCADE") })
	if err := session.Exec("ALTER SESSION SET CURRENT_SCHEMA = " + owner); err != nil {
		t.Fatal(err)
	}
	return run
}
