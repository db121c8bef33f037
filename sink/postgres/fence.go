package postgres

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// The tables of the progress.
const (
	tablesTable  = "redoline._tables"
	offsetsTable = "redoline._offsets"
)

// These take all the tables or partitions of a Write as arrays, so that one plan serves any number.
// Plain SQL has no way to raise an error, so they divide by zero. Their comment is for the server's log.
const (
	fenceComment = "/* fails if another task has moved the progress */ "

	holdRevisions = fenceComment + `SELECT 1 / bool_and(revision = coalesce(
			(SELECT t.revision FROM ` + tablesTable + ` t WHERE sink = $1::text AND table_id = id FOR SHARE), 0))::int
		FROM unnest($2::bigint[], $3::bigint[]) b (id, revision)`

	// OFFSET 0 and the arrays of one keep the planner from reading all the offsets of the sink. See lookUp.
	withMoves = fenceComment + `WITH moves AS (SELECT $1::text AS sink, *
		FROM unnest($2::text[], $3::integer[], $4::bigint[], $5::bigint[]) m (topic, part, was, next) OFFSET 0), moved AS (`
	whereStored = ` WHERE o.sink = ANY (ARRAY[m.sink]) AND o.topic = ANY (ARRAY[m.topic]) AND o.part = ANY (ARRAY[m.part])
		AND o.next_offset = m.was`
	allMoved = ` RETURNING 1) SELECT 1 / (count(*) = cardinality($2))::int FROM moved`

	addOffsets = withMoves + `INSERT INTO ` + offsetsTable + ` (sink, topic, part, next_offset)
		SELECT sink, topic, part, next FROM moves ON CONFLICT DO NOTHING` + allMoved
	moveOffsets = withMoves + `UPDATE ` + offsetsTable + ` o SET next_offset = m.next FROM moves m` + whereStored + allMoved
	dropOffsets = withMoves + `DELETE FROM ` + offsetsTable + ` o USING moves m` + whereStored + allMoved
)

// fenced says what the error of one of those statements means.
func (d *dialect) fenced(err error) error {
	const divisionByZero = "22012"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == divisionByZero {
		return sink.ErrFenced
	}
	return sqltarget.Fence(d, err)
}

// hold has the pipeline check the batches' revisions, and keep them so until the commit.
func (d *dialect) hold(owner string, batches []sink.Batch) {
	if len(batches) == 0 {
		return
	}
	var ids, revisions array
	for _, r := range sqltarget.RevisionsOf(batches) {
		ids.addInt(r.ID)
		revisions.addInt(r.Revision)
	}
	d.pipeline.add(step{statement: holdRevisions, args: [][]byte{[]byte(owner), ids.literal(), revisions.literal()}, fail: d.fenced})
}

// move has the pipeline make the moves, each by compare-and-set.
func (d *dialect) move(owner string, moves []sink.Move) {
	add := func(statement string, moves []sink.Move) {
		if len(moves) == 0 {
			return
		}
		var topics, partitions, from, to array
		for _, m := range moves {
			topics.add(m.Topic)
			partitions.addInt(int64(m.Index))
			from.addInt(m.From)
			to.addInt(m.To)
		}
		args := [][]byte{[]byte(owner), topics.literal(), partitions.literal(), from.literal(), to.literal()}
		d.pipeline.add(step{statement: statement, args: args, fail: d.fenced})
	}
	added, moved, dropped := sqltarget.SortMoves(moves)
	add(addOffsets, added)
	add(moveOffsets, moved)
	add(dropOffsets, dropped)
}
