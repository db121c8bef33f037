package file

import (
	"context"

	"github.com/redoline/redoline/sink"
)

func (t *target) As(owner string) sink.Target {
	return &target{options: t.options, owner: owner, root: t.root, db: t.db, now: t.now}
}

func (t *target) Sum(ctx context.Context) (sum int64, err error) {
	err = t.db.QueryRowContext(ctx, `SELECT (SELECT coalesce(sum(revision), 0) FROM states WHERE sink = ?1)
		+ (SELECT coalesce(sum(next), 0) FROM offsets WHERE sink = ?1)`, t.owner).Scan(&sum)
	return sum, err
}
