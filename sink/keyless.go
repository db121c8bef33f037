package sink

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
)

// noDataFound is the Code of a Refusal whose row the target cannot find.
const noDataFound = "1403"

// isAmbiguous reports whether a change was refused for want of its row though the target may
// be blameless. The source may have missed that row. Or the table has no key, and the change
// lacks old values, which may be all that tells its row from another.
func (t *table) isAmbiguous(r *kgo.Record, cause error) bool {
	refusal, _ := errors.AsType[*Refusal](cause)
	if refusal.Code != noDataFound || t.projection == nil {
		return false
	}
	if t.isUnproven() {
		return true
	}
	row, err := t.projection.codec.Decode(r)
	return err == nil && len(t.Target.Key) == 0 && slices.Contains(row.Before, schema.Value{State: schema.Unknown})
}

// isUnproven reports whether the source may have missed some of the table's changes.
func (t *table) isUnproven() bool { return t.current.After.Storage.Details.Unproven }

// mayResync reports whether the sink can have a table emptied and filled anew without asking an operator.
func (k *task) mayResync(t *table) bool {
	policy := k.Policy.of(t.projection.binding).Truncate
	comes := t.backfills() || t.isUnproven() // or else its drop does
	return comes && !kafka.IsCopy(k.stream) && !t.projection.hasOthers && policy != Ignore && policy != Pause
}
