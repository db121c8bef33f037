package verify

import (
	"context"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/status"
)

// isPausedAtMissingRow reports whether a table has a pause that a repair may end.
func isPausedAtMissingRow(t *status.Table) bool { return t.Pause != nil && t.Pause.MissingRow }

// resumeForRepair has the sink go on with those of the tables that are paused at
// a missing row, and reports whether there were any. The sink keeps them suspect until they are equal.
func (v *verifier) resumeForRepair(ctx context.Context, tables []*Table) (resumed bool, err error) {
	if len(tables) == 0 {
		return false, nil
	}
	states, err := v.follower.Tables(ctx)
	if err != nil {
		return false, err
	}
	var requests []event.Control
	for _, state := range states {
		chosen := slices.ContainsFunc(tables, func(t *Table) bool { return t.id == state.ID })
		if !chosen || !isPausedAtMissingRow(state) {
			continue
		}
		v.Sink.Log.Info("resuming a table that is paused at a missing row, to repair it", "table", state.Name)
		request := &event.Request{Action: event.ActionRepair, Pause: state.Pause.ID}
		requests = append(requests, event.Control{By: v.By, Sink: v.Sink.Name, TableID: state.ID, Table: state.Name, Request: request})
	}
	if len(requests) == 0 {
		return false, nil
	}
	offsets, err := v.cluster.WriteControls(ctx, v.Sink.Prefix, requests...)
	if err != nil {
		return false, err
	}
	offsetByTable := map[int64]int64{}
	for i, request := range requests {
		offsetByTable[request.TableID] = offsets[i]
	}
	return true, v.awaitAnswers(ctx, offsetByTable)
}

// awaitAnswers waits until the sink has dealt with requests. If it does not, the comparison will find their tables paused.
func (v *verifier) awaitAnswers(ctx context.Context, offsetByTable map[int64]int64) error {
	v.Progress(Progress{Stage: "waiting for the sink"})
	unanswered := func(t *status.Table) bool {
		offset, asked := offsetByTable[t.ID]
		return asked && !t.HasAnswered(offset)
	}
	for began := time.Now(); time.Since(began) < v.Wait; {
		states, err := v.follower.Tables(ctx)
		if err != nil || !slices.ContainsFunc(states, unanswered) {
			return err
		}
		if err := retry.Sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}
