//go:build live

package snowflake

import (
	"context"
	"testing"

	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/sink/snowflake/internal/snowflakedb"
	"github.com/redoline/redoline/testcontainers"
)

// TestLiveSuite makes the schemas APP, OTHER and REDOLINE, and fails rather than touch any that exist.
func TestLiveSuite(t *testing.T) {
	url := testcontainers.Given(t, "REDOLINE_TEST_SNOWFLAKE_URL")
	address, err := snowflakedb.Parse(url)
	must(t, err)
	db, err := address.Open()
	must(t, err)
	defer db.Close()
	sinktest.Run(t, harness(func(t testing.TB) string {
		for _, name := range []string{"APP", "OTHER", "REDOLINE"} {
			_, err := db.ExecContext(t.Context(), "CREATE SCHEMA "+name)
			must(t, err)
			t.Cleanup(func() {
				_, err := db.ExecContext(context.Background(), "DROP SCHEMA "+name)
				must(t, err)
			})
		}
		return url
	}))
}
