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
	for t := range q.byTable {
		if canAnswer, err := q.answerTable(ctx, t); !canAnswer || err != nil {
			return err
		}
	}
	q.due = false
	return nil
}

// answerTable reports false if events have yet to be read. What has to wait for the sideline is left for the next wake.
func (q *requests) answerTable(ctx context.Context, t *phase.Table) (canAnswer bool, err error) {
	for _, r := range q.byTable[t] {
		switch {
		case r.Offset < t.Answered():
			continue
		case !q.progress.tables.CanAnswer(t):
			return false, nil
		case !q.applier.sideline.admits(t):
			return true, nil
		}
		if err := q.applier.applyAside(ctx, t, r); err != nil {
			return false, err
		}
	}
	if q.applier.sideline.admits(t) { // a suspended decision may yet be fenced
		delete(q.byTable, t)
	}
	return true, nil
}
