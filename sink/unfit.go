package sink

import (
	"context"

	"github.com/redoline/redoline/event"
)

// Unfit is the Refusal of a Write to a table that could store other rows than
// it is given, as one with a trigger could. No row is at fault, so none is skipped for it.
type Unfit struct{ *Refusal }

func (u Unfit) Unwrap() error { return u.Refusal }

// pauseUnfit holds a table until someone has mended it in the target.
func (k *task) pauseUnfit(ctx context.Context, t *table, unfit Unfit) error {
	return k.pause(ctx, t, t.state, pauseDrift, "", event.Pause{Reason: unfit.Reason})
}
