package redis_test

import (
	"os"
	"testing"

	"github.com/redoline/redoline/sink/redis"
	"github.com/redoline/redoline/sink/redis/redistest"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

func TestSuite(t *testing.T) {
	sinktest.Run(t, sinktest.Harness{
		Create: func(t testing.TB) string { return testcontainers.Redis(t) },
		Open:   redis.Open, Read: redistest.Read,

		CountsEvidence: true,
		Lacks: map[string]string{
			"^indexes/":        "Redis has no secondary indexes",
			"by hand|was lost": "Redis has no statement that changes a table, so a plan is words; TestWhatWasLost deletes keys instead",
		},
	})
}
