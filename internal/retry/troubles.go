package retry

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Troubles holds the work that is failing just now.
type Troubles struct {
	mu      sync.Mutex
	failing map[string]trouble
}

type trouble struct {
	since time.Time
	err   error
}

type troublesKey struct{}

// Watch returns a context under which Do tells t of its failures.
func Watch(ctx context.Context, t *Troubles) context.Context {
	return context.WithValue(ctx, troublesKey{}, t)
}

// Note says that some work has failed, or with nil that it works. Do calls it;
// work that runs for ever calls it itself, once it has got going.
func Note(ctx context.Context, what string, err error) {
	t, _ := ctx.Value(troublesKey{}).(*Troubles)
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		delete(t.failing, what)
		return
	}
	if t.failing == nil {
		t.failing = map[string]trouble{}
	}
	now, known := t.failing[what]
	now.err = fmt.Errorf("%s: %w", what, err)
	if !known {
		now.since = time.Now()
	}
	t.failing[what] = now
}

// Oldest returns the last error of the work that has been failing longest, or nil.
func (t *Troubles) Oldest() (since time.Time, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.failing {
		if err == nil || f.since.Before(since) {
			since, err = f.since, f.err
		}
	}
	return since, err
}
