package sink

import (
	"cmp"
	"context"
	"time"

	"github.com/redoline/redoline/sink/internal/phase"
)

const (
	defaultRecheck = 5 * time.Second
	// restFactor keeps the time spent on rechecks under one part in so many, however many tables there are.
	restFactor = 100
)

// A checker notices, without a write, what has changed behind a task's back: a target that
// has been restored or replaced, a table that another sink has taken, and an edited WHERE.
type checker struct {
	progress *progress
	applier  *applier
	name     *nameClaim
	owners   *tableOwners

	interval time.Duration
	due      time.Time
	// ownersCheckedAt is the tables' count of changes at the last checkOwners, or never.
	ownersCheckedAt int64
	filtersChecked  bool
}

// never is no count of changes.
const never = -1

func newChecker(c Config, progress *progress, applier *applier, name *nameClaim, owners *tableOwners) *checker {
	return &checker{
		progress: progress, applier: applier, name: name, owners: owners, ownersCheckedAt: never,
		interval: cmp.Or(progress.target.Traits().IdleInterval, c.Recheck, defaultRecheck),
	}
}

// schedule sets the time of the next recheck, after one that took so long.
func (c *checker) schedule(took time.Duration) {
	rest := min(restFactor*took, time.Minute)
	c.due = time.Now().Add(max(c.interval, rest))
}

func (c *checker) recheckWhenDue(ctx context.Context) error {
	began := time.Now()
	if began.Before(c.due) {
		return nil
	}
	err := c.recheck(ctx)
	c.schedule(time.Since(began))
	return err
}

func (c *checker) recheck(ctx context.Context) error {
	if err := c.name.checkIdentity(ctx); err != nil {
		return err
	}
	if err := c.progress.refresh(ctx); err != nil {
		return err
	}
	c.ownersCheckedAt = never
	if err := c.checkOwners(ctx); err != nil {
		return err
	}
	return c.releaseTables(ctx)
}

// checkOwners makes sure that the sink owns its tables, whenever one's state has changed.
func (c *checker) checkOwners(ctx context.Context) error {
	if !c.owners.enabled() || c.ownersCheckedAt == c.progress.tables.Changes() {
		return nil
	}
	if err := c.owners.refresh(ctx); err != nil {
		return err
	}
	if err := c.applyToAll(ctx, phase.CheckOwner{}); err != nil {
		return err
	}
	c.ownersCheckedAt = c.progress.tables.Changes()
	return nil
}

// releaseTables gives up those that the sink has dropped, renamed or detached.
func (c *checker) releaseTables(ctx context.Context) error {
	if !c.owners.enabled() {
		return nil
	}
	kept := map[string]bool{}
	for t := range c.progress.tables.All() {
		if replica := t.Replica(); replica != nil {
			kept[c.progress.target.Name(replica.Name)] = true
		}
	}
	return c.owners.releaseAllBut(ctx, kept)
}

// checkFilters stores, once, which tables have had their WHERE edited.
func (c *checker) checkFilters(ctx context.Context) error {
	if c.filtersChecked {
		return nil
	}
	err := c.applyToAll(ctx, phase.CheckFilter{})
	c.filtersChecked = err == nil
	return err
}

func (c *checker) applyToAll(ctx context.Context, in phase.Input) error {
	for t := range c.progress.tables.All() {
		if err := c.applier.apply(ctx, t, in); err != nil {
			return err
		}
	}
	return nil
}
