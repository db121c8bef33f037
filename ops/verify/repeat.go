package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/status"
)

const (
	// planEvery is how often it looks for tables that are due.
	planEvery = time.Second
	// roundLimit is the time after which a round begins no further table, so that suspect ones get their turn.
	roundLimit = time.Minute
)

// Repeat compares tables on a schedule, and repairs them if it is asked to. It
// calls show after each round. It rides out outages, and so returns only when
// ctx ends, or with an error that waiting will not cure.
func Repeat(ctx context.Context, c Config, s Schedule, show func(*Report) error) error {
	c = c.withDefaults()
	plan := &planner{Schedule: s, repairs: c.Repair, failures: map[int64]failure{}}
	namesChecked := false
	err := retry.Do(ctx, c.Sink.Log, "verify", func() error {
		v, _, err := open(ctx, c)
		if err != nil {
			return permanentIfDenied(err)
		}
		defer v.close()
		if _, err := v.choose(); err != nil && !namesChecked {
			return retry.Permanent(err)
		}
		namesChecked = true
		v.needsResults = true
		v.roundLimit = roundLimit
		return permanentIfDenied(v.repeat(ctx, plan, show))
	})
	return cmp.Or(ctx.Err(), err)
}

func permanentIfDenied(err error) error {
	if kafka.IsDenied(err) {
		return retry.Permanent(err)
	}
	return err
}

// repeat runs rounds until one fails.
func (v *verifier) repeat(ctx context.Context, plan *planner, show func(*Report) error) error {
	for {
		tables, err := v.candidates(ctx)
		if err != nil {
			return err
		}
		due := plan.due(tables, time.Now())
		if len(due) == 0 {
			if err := retry.Sleep(ctx, planEvery); err != nil {
				return err
			}
			continue
		}
		report, err := v.round(ctx, plan, due)
		if err != nil {
			return err
		}
		if len(report.Tables) == 0 {
			continue
		}
		if err := show(report); err != nil {
			return retry.Permanent(err)
		}
	}
}

// candidates returns the state of the tables that are named, or of all. A name that stands for none now may do so later.
func (v *verifier) candidates(ctx context.Context) ([]*status.Table, error) {
	tables, err := v.follower.Tables(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.history.reach(ctx, 0); err != nil {
		return nil, err
	}
	all, wanted := v.history.latest(), map[int64]bool{}
	for _, e := range all {
		wanted[e.TableID] = len(v.Tables) == 0
	}
	for _, name := range v.Tables {
		if e, err := find(all, name); err == nil {
			wanted[e.TableID] = true
		}
	}
	return slices.DeleteFunc(tables, func(t *status.Table) bool { return !wanted[t.ID] }), nil
}

// round compares as many of the tables as its time allows, and repairs those that it may.
func (v *verifier) round(ctx context.Context, plan *planner, due []*status.Table) (*Report, error) {
	goal, err := v.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	var tables, repairable []*Table
	for _, state := range due {
		t := &Table{Name: state.Name, id: state.ID}
		tables = append(tables, t)
		if plan.mayRepair(state, time.Now()) {
			repairable = append(repairable, t)
		}
	}
	err = v.compareAndRepair(ctx, tables, repairable, goal)
	plan.done(tables, time.Now())
	return v.report(tables), err
}
