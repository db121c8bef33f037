package source

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// narrow makes an event's After what the rules publish of it. Its error is why
// the table's rule does not fit it, or why the table must wait for a decision.
func (f *feed) narrow(t *table, d *event.DDL) error {
	whole := d.After
	if t.def != nil {
		noteFormerNames(t.def, whole)
		keepAncestors(t.def, whole)
	}
	b, err := f.decide(t, whole, d.SCN)
	whole.Storage.Details.Filter = b.Fingerprint()
	b.Table.Storage.Details.Filter = b.Fingerprint()
	if d.Kind == event.Defined || d.Kind == event.Created {
		f.warn(b.Warnings)
	}
	for i, c := range b.Table.Columns {
		if t.def != nil && t.def.Index(c.ID) >= 0 && t.shape.Index(c.ID) < 0 {
			b.Table.Columns[i].Initial = schema.Value{State: schema.Unknown} // its values were left out until now
		}
	}
	stops := err != nil || d.Kind == event.Stopped || len(whole.Columns) == 0
	if stops || d.ObjectType == "TABLE" && b.LeavesOutColumns() { // no target runs such a statement as it is
		d.Statement = f.tables.hidden.Mask(b, d.Statement)
	}
	if !reflect.DeepEqual(b.Table, whole) {
		d.After, d.Whole = b.Table, withoutHiddenValues(whole, b)
	}
	f.planRelease(t, d, err)
	if errors.Is(err, filter.ErrLetterCase) && f.isUnderWay() {
		return awaitDecision(err)
	}
	return err
}

// isUnderWay reports whether the stream has events from before the chunk in hand, which must not be empty.
func (f *feed) isUnderWay() bool {
	first := f.chunk.items[0].ddl
	return first == nil || first.Version > 1
}

func (f *feed) warn(warnings []string) {
	for _, w := range warnings {
		f.Log.Warn(w)
	}
}

// maxFormerNames bounds what every event of a table that is renamed nightly must carry.
const maxFormerNames = 1000

func noteFormerNames(before, after *schema.Table) {
	former := &after.Storage.Former
	note := func(name schema.FormerName) {
		*former = append(slices.DeleteFunc(*former, func(other schema.FormerName) bool { return other == name }), name)
	}
	diff := schema.Compare(before, after)
	if diff.Renamed {
		note(schema.FormerName{Name: before.Name.Table})
	}
	for _, c := range diff.Changed {
		if c.Before.Name != c.After.Name {
			note(schema.FormerName{Column: c.After.ID, Name: c.Before.Name})
		}
	}
	*former = slices.DeleteFunc(*former, func(name schema.FormerName) bool { return name.Column != 0 && after.Index(name.Column) < 0 })
	if len(*former) > maxFormerNames { // the oldest are the ones that rules were written for
		*former = slices.Delete(*former, maxFormerNames/2, maxFormerNames/2+1)
	}
}

var errUnlisted = coded{event.CauseUnlisted, "neither REDOLINE_TABLES nor the rules list it any more; list it again"}

// followSettings publishes, at the start, what has become of each table now
// that the settings and rules may be others. It stops a table that has been
// taken out, so that putting it back cannot leave a gap unnoticed.
func (f *feed) followSettings(ctx context.Context) error {
	f.noteHidden()
	for _, t := range f.tables.inOrder() {
		if t.stopCause == event.CauseUndecided {
			if err := f.reconsider(ctx, t); err != nil {
				return err
			}
		}
		b, err := f.Rules.Bind(t.def)
		switch {
		case t.stopped != "":
			continue
		case !t.wanted:
			err = f.stop(ctx, t.def, SCN(f.mark.SCN), errUnlisted)
		case err != nil:
			return retry.Permanent(err)
		case !schema.Compare(t.shape, b.Table).Empty(), t.def.Storage.Details.Filter != b.Fingerprint(), f.tables.hidden.Withhold(b, t.published(), f.mark.SCN) != nil:
			err = f.emit(ctx, t, SCN(f.mark.SCN), &event.DDL{Kind: event.Altered, After: t.def.Clone()}, nil)
		}
		f.warn(b.Warnings)
		if err != nil {
			return err
		}
	}
	return nil
}
