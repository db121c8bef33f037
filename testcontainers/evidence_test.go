package testcontainers

import (
	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// checkNoEvidence fails the test if a sink has ever taken a table for suspect, even one that has been re-synced since.
func (r *simRun) checkNoEvidence(brokers []string) {
	r.Helper()
	err := kafka.At(brokers).Controls(r.Context(), r.Prefix, func(c *event.Control, _ int64) {
		if c.Evidence != nil {
			r.Errorf("a false alarm on %s: %+v", c.Table, *c.Evidence)
		}
	})
	if err != nil {
		r.Error(err)
	}
}
