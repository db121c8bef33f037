package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// onDDLError obeys DDLERROR, and reports whether that has spared the table a pause.
func (k *task) onDDLError(ctx context.Context, t *table, s state, v view, refusal *Refusal) (handled bool, err error) {
	if v.asked != "" && v.asked != event.ActionRetry {
		return false, nil
	}
	response := v.verdict.OnError(refusal.Code)
	switch {
	case t.retries < response.Retries && v.asked == "":
		t.retries, t.busyUntil = t.retries+1, time.Now().Add(response.Delay)
		k.Log.Warn("the target refused DDL; trying again", "table", t.name(), "rule", response.Place, "error", refusal)
		return true, nil
	case !response.Skip:
		return false, nil
	case response.Discard:
		if err := k.discard(ctx, t.pending[0].record, refusal); err != nil {
			return false, err
		}
	}
	k.Log.Warn("going on without DDL that the target refused", "table", t.name(), "rule", response.Place, "source", v.Statement, "error", refusal)

	// Mostly it has failed because it was run before, and then the rows can have the new shape.
	d := decision{asked: event.ActionDone, after: pauseRefused}
	_, c, err := k.reshape(ctx, t, s, k.view(v.DDL, s, d))
	if err == nil {
		err = k.checkDone(ctx, c)
	}
	if _, undone := errors.AsType[*Refusal](err); undone {
		d.asked = event.ActionIgnore
	}
	return true, k.alter(ctx, t, s, d)
}

// onRowError obeys REPERROR, and reports whether that has moved the table past the record.
func (k *task) onRowError(ctx context.Context, t *table, r *kgo.Record, cause error) (handled bool, err error) {
	refusal, _ := errors.AsType[*Refusal](cause)
	if _, never := errors.AsType[unreadable](cause); never || t.projection == nil {
		return false, nil
	}
	response := t.projection.binding.OnError(refusal.Code)
	if response.Line == 0 && k.DeadLetters {
		response.Skip, response.Discard = true, true
	}
	if !response.Skip {
		return false, nil
	}
	if response.Discard {
		if err := k.discard(ctx, r, refusal); err != nil {
			return false, err
		}
	}
	k.Log.Warn("going on without a row that the target refused", "table", t.name(), "at", placeOf(r), "rule", response.Place, "error", refusal)
	return true, k.passOver(ctx, t, r)
}

// discard copies a record to the dead-letter topic. That comes before the
// target's progress moves past it, so a crash may copy it twice.
func (k *task) discard(ctx context.Context, r *kgo.Record, refusal *Refusal) error {
	if k.own == nil { // a rehearsal
		return nil
	}
	topic := k.Prefix.DeadLetters(k.Name)
	_, err := kafka.EnsureTableTopic(ctx, k.own, topic, 1)
	if err == nil {
		err = k.own.ProduceSync(ctx, &kgo.Record{Topic: topic, Key: r.Key, Value: r.Value, Headers: append(slices.Clone(r.Headers),
			kgo.RecordHeader{Key: headerOrigin, Value: fmt.Appendf(nil, "%s:%d:%d", r.Topic, r.Partition, r.Offset)},
			kgo.RecordHeader{Key: headerError, Value: fmt.Appendf(nil, "%.160s", refusal.Reason)},
		)}).FirstErr()
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", topic, err)
	}
	return nil
}
