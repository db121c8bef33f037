package sink

import (
	"cmp"
	"context"
	"time"
)

const (
	defaultRecheck = 5 * time.Second
	// restFactor keeps the time spent on rechecks under one part in so many, however many tables there are.
	restFactor = 100
)

// recheckWhenDue notices, without a write, a target that has been restored or replaced, and a table that another sink has taken.
func (k *task) recheckWhenDue(ctx context.Context) error {
	if time.Now().Before(k.recheckAt) {
		return nil
	}
	began := time.Now()
	err := k.recheck(ctx)
	k.recheckAt = time.Now().Add(max(k.recheckInterval(), min(restFactor*time.Since(began), time.Minute)))
	return err
}

func (k *task) recheckInterval() time.Duration {
	return cmp.Or(k.traits.IdleInterval, k.Recheck, defaultRecheck)
}

func (k *task) recheck(ctx context.Context) error {
	if err := k.checkIdentity(ctx); err != nil {
		return err
	}
	same, err := stillSums(ctx, k.target, k.sum())
	if err == nil && !same {
		err = k.reload(ctx)
	}
	if err != nil {
		return err
	}
	k.ownersChecked = 0
	if err := k.checkOwners(ctx); err != nil {
		return err
	}
	return k.releaseTables(ctx)
}

// sum is Summed's, of the progress that the task knows.
func (k *task) sum() (sum int64) {
	for _, t := range k.tables {
		sum += t.revision
	}
	for _, offset := range k.offsets {
		sum += offset
	}
	return sum
}
