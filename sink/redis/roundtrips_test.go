package redis_test

import (
	"testing"

	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/redis"
	"github.com/redoline/redoline/testcontainers"
)

func TestAWriteTakesTwoRoundTrips(t *testing.T) {
	const tables = 10
	if got := targettest.RoundTrips(t, testcontainers.Redis(t), redis.Open, tables); got != 2 {
		t.Errorf("a write to %d tables takes %d round trips, want 2", tables, got)
	}
}
