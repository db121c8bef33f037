package logminer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/redoline/redoline/source"
)

// A rewinding is what a position remembers until it is back where it was.
type rewinding struct {
	// To is the SCN after which old commits are passed on again.
	To    source.SCN       `json:"to"`
	Marks []threadPosition `json:"marks"`
}

// Rewind implements source.Rewinder. It goes through the logs from the present
// back to the SCN, and on to where the transactions began that were open then.
func (l *Live) Rewind(ctx context.Context, position json.RawMessage, to source.SCN) (json.RawMessage, error) {
	src, err := l.open(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer src.close()
	p, now, err := openPosition(src.mining, position)
	if err != nil {
		return nil, err
	}
	if to < 0 || to > now.scn {
		return nil, fmt.Errorf("cannot rewind to SCN %d, as the database is at SCN %d", to, now.scn)
	}
	marks := p.Threads
	if p.Rewind != nil {
		marks = p.Rewind.Marks
	}
	for _, mark := range marks {
		if now.thread(mark.Thread) == nil {
			if err := src.mining.Do("listing the redo logs", now.addFormer(mark.Thread)); err != nil {
				return nil, err
			}
		}
	}
	to, p.Threads, err = seeker{src.mining, now}.reach(to, 0, marks)
	if err != nil {
		return nil, err
	}
	src.log.Info("rewinding to the commits after an SCN", "scn", to)
	p.Rewind = &rewinding{To: to, Marks: marks}
	return json.Marshal(p)
}

// mark returns a thread's commits from before the rewind.
func (r *rewinding) mark(thread int64) published {
	if i := slices.IndexFunc(r.Marks, func(p threadPosition) bool { return p.Thread == thread }); i >= 0 {
		return r.Marks[i].done()
	}
	return published{}
}

// isBack reports whether a thread is being rewound, and has no old commit left.
func (m *merge) isBack(t *thread) bool {
	if m.base.Rewind == nil || len(t.held) > 0 || t.passed < m.base.Since {
		return false
	}
	return t.atEnd || !t.cursor.before(m.base.Rewind.mark(t.number).greatest())
}

// endRewind goes on from where the reader was, if every thread is back, and reports whether it did.
func (m *merge) endRewind() bool {
	if m.base.Rewind == nil || slices.ContainsFunc(m.threads, func(t *thread) bool { return !m.isBack(t) }) {
		return false
	}
	p := m.position()
	p.Threads = p.Rewind.Marks
	p.Rewind = nil
	m.load(p)
	return true
}
