package testcontainers

import (
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
)

// checkNoEvidence fails the test if a sink has ever taken a table for suspect, even one that has been re-synced since.
func (r *simRun) checkNoEvidence(brokers []string) {
	r.Helper()
	err := kafka.At(brokers).Controls(r.Context(), r.Prefix, func(c *event.Control, _ int64) {
		if c.Evidence != nil {
			r.Errorf("a false alarm on %s: %+v", c.Table, *c.Evidence)
			r.logEvents(brokers, c.Table.String())
		}
	})
	if err != nil {
		r.Error(err)
	}
}

// logEvents shows what a table was sent, as such a failure depends on timing and seldom recurs.
func (r *simRun) logEvents(brokers []string, table string) {
	var lines strings.Builder
	pipeline := status.Pipeline{Brokers: brokers, Prefix: r.Prefix}
	err := tail.Write(r.Context(), pipeline, &lines, tail.Options{Tables: []string{table}})
	if err != nil {
		r.Error(err)
	}
	r.Log(lines.String())
}
