package redis

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// The arguments of opAwait.
const awaitNothing, awaitUpdate, awaitDelete, awaitInsert = "", "update", "delete", "insert"

func awaited(op schema.Op, expects sink.Expectation) string {
	switch {
	case expects == sink.ExpectsNothing:
		return awaitNothing
	case expects == sink.ExpectsNoRow:
		return awaitInsert
	case op == schema.Delete:
		return awaitDelete
	}
	return awaitUpdate
}

// unmet is the error of a commit that has been held back for its evidence, which goes by batch.
type unmet map[int]sink.Evidence

func (unmet) Error() string { return "some rows are not as their changes expect" }

func parseUnmet(reply []string) unmet {
	all := unmet{}
	for pair := range slices.Chunk(reply, 2) {
		batch, _ := strconv.Atoi(pair[0]) // it is our own
		e := all[batch]
		switch pair[1] {
		case awaitUpdate:
			e.Updates++
		case awaitDelete:
			e.Deletes++
		case awaitInsert:
			e.Inserts++
		}
		all[batch] = e
	}
	return all
}

// commitRows tells the batches' witnesses of any evidence before it commits. Only that takes a second round trip.
func (t *target) commitRows(ctx context.Context, c *commit, batches []sink.Batch) error {
	err := t.commit(ctx, c)
	evidence, heldBack := errors.AsType[unmet](err)
	if err != nil && !heldBack {
		return err
	}
	for i, b := range batches {
		if b.Witness == nil {
			continue
		}
		if err := b.Witness(ctx, evidence[i]); err != nil {
			return err
		}
	}
	if !heldBack {
		return nil
	}
	c.add(opWitnessed, t.progressKey())
	return t.commit(ctx, c)
}
