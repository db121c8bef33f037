package mysql_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

// onEachServer runs a test on MariaDB and on MySQL.
func onEachServer(t *testing.T, test func(t *testing.T, create func(testing.TB) string)) {
	t.Run("MariaDB", func(t *testing.T) { test(t, testcontainers.MariaDB) })
	t.Run("MySQL", func(t *testing.T) { test(t, testcontainers.MySQL) })
}

func TestSuite(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		sinktest.Run(t, sinktest.Harness{Create: create, Open: mysql.Open, Read: replica.Read, ByHand: replica.Exec, Refuses: isExtreme})
	})
}

// isExtreme reports a value that only a table made with extremes=text holds.
func isExtreme(t schema.Type, text string) bool {
	switch t.Kind {
	case schema.BinaryFloat, schema.BinaryDouble:
		return slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, text)
	case schema.Date, schema.Timestamp, schema.TimestampLTZ:
		return t.Scale <= 6 && (strings.HasPrefix(text, "-") || strings.HasPrefix(text, "0000"))
	}
	return false
}

func TestSuiteWithExtremesAsText(t *testing.T) {
	sinktest.Run(t, sinktest.Harness{
		Create: func(t testing.TB) string { return testcontainers.MariaDB(t) + "?extremes=text" },
		Open:   mysql.Open, Read: replica.Read, ByHand: replica.Exec,
	})
}
