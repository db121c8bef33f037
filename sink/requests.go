package sink

import (
	"context"

	"github.com/redoline/redoline/sink/internal/phase"
)

// requests holds operators' requests until they can be answered.
type requests struct {
	progress *progress
	applier  *applier

	byTable map[*phase.Table][]phase.Request
	// due is set while the states are to be read again, and a table may have a request to answer.
	due bool
}

func newRequests(progress *progress, applier *applier) *requests {
	return &requests{progress: progress, applier: applier, byTable: map[*phase.Table][]phase.Request{}}
}

func (q *requests) add(id int64, r phase.Request) {
	t := q.progress.tables.Get(id)
	q.byTable[t] = append(q.byTable[t], r)
	q.wake()
}

func (q *requests) wake() { q.due = true }

// answer deals with each table's requests, in order and once.
func (q *requests) answer(ctx context.Context) error {
	if !q.due {
		return nil
	}
	if err := q.progress.reload(ctx); err != nil { // the pause may be another task's
		return err
	}
	for t, waiting := range q.byTable {
		for i, r := range waiting {
			if r.Offset >= t.Answered() && !q.progress.tables.CanAnswer(t) {
				return nil
			}
			if err := q.applier.apply(ctx, t, r); err != nil {
				return err
			}
			q.byTable[t] = waiting[i+1:]
		}
		delete(q.byTable, t)
	}
	q.due = false
	return nil
}
