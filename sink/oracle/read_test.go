package oracle_test

import (
	"context"
	"testing"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/source/oracle/orasim/readonly"
)

func TestReadingOnTheSimulator(t *testing.T) {
	db := readonly.Connector{Connector: simulated(t)}
	sinktest.RunReading(t, sinktest.Harness{
		Create: func(testing.TB) string { return "" },
		Open:   func(ctx context.Context, _, owner string) (sink.Target, error) { return oracle.Open(ctx, db, owner) },
	})
}
