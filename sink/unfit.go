package sink

import (
	"context"

	"github.com/redoline/redoline/event"
)

// pauseUnfit holds a table until someone has mended it in the target.
func (k *task) pauseUnfit(ctx context.Context, t *table, unfit Unfit) error {
	return k.pause(ctx, t, t.state, pauseDrift, "", event.Pause{Reason: unfit.Reason})
}
