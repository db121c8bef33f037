package sqltarget

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/redoline/redoline/sink"
)

// Under Syntax.Lists, one statement on the progress does the work of many.

// maxListed is how many tables or partitions a statement names. The work of a move's CASE grows with its square.
const maxListed = 200

// Repeat joins n copies of a part.
func Repeat(part, separator string, n int) string {
	return strings.Repeat(part+separator, n-1) + part
}

func (p Progress) holdListed(ctx context.Context, q Querier, wanted []sink.TableState) error {
	for some := range slices.Chunk(wanted, maxListed) {
		args := []any{p.Owner}
		for _, w := range some {
			args = append(args, w.ID)
		}
		query := `SELECT ` + p.id() + `, revision FROM @ WHERE sink = ? AND ` + p.id() + ` IN (` + Repeat("?", ", ", len(some)) + `) `
		stored := map[int64]int64{}
		err := Each(ctx, q, func(rows *sql.Rows) error {
			var id, revision int64
			err := rows.Scan(&id, &revision)
			stored[id] = revision
			return err
		}, p.spell(p.Tables, query+p.ShareLock), args...)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(some, func(w sink.TableState) bool { return stored[w.ID] != w.Revision }) {
			return sink.ErrFenced
		}
	}
	return nil
}

// moveListed leaves the moves from or to offset 0, which are rare, to moveOne.
func (p Progress) moveListed(ctx context.Context, q Querier, moves []sink.Move) error {
	added, moved, dropped := SortMoves(moves)
	if err := p.moveEach(ctx, q, slices.Concat(added, dropped)); err != nil {
		return err
	}
	for some := range slices.Chunk(moved, maxListed) {
		var cases, conditions []any
		for _, m := range some {
			cases = append(cases, m.Topic, int64(m.Index), m.To)
			conditions = append(conditions, m.Topic, int64(m.Index), m.From)
		}
		update := `UPDATE @ SET ` + p.next() + ` = CASE ` + Repeat(`WHEN topic = ? AND part = ? THEN ?`, " ", len(some)) + ` END ` +
			`WHERE sink = ? AND (` + Repeat(`topic = ? AND part = ? AND `+p.next()+` = ?`, " OR ", len(some)) + `)`
		if err := p.compareAndSetAll(ctx, q, len(some), p.Offsets, update, slices.Concat(cases, []any{p.Owner}, conditions)); err != nil {
			return err
		}
	}
	return nil
}
