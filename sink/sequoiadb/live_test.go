//go:build live

package sequoiadb

import (
	"context"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

// TestLiveSuite makes the databases app, other and redoline, and fails rather than touch any that exist.
func TestLiveSuite(t *testing.T) {
	address := "mysql" + strings.TrimPrefix(testcontainers.Given(t, "REDOLINE_TEST_SEQUOIADB_URL"), "sequoiadb")
	sinktest.Run(t, harness(func(t testing.TB) string {
		for _, name := range []string{"app", "other", "redoline"} {
			if err := replica.Exec(t.Context(), address, "CREATE DATABASE "+name); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := replica.Exec(context.Background(), address, "DROP DATABASE "+name); err != nil {
					t.Error(err)
				}
			})
		}
		return address
	}, ""))
}
