package sink

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// noteHidden takes in what the rules hide in an event's table.
func (k *task) noteHidden(e *event.DDL) {
	if e.After != nil && k.Rules.Hides() {
		b, _ := k.Rules.In(e.Container).Bind(e.After) // even a rule that does not fit says what it hides
		k.hidden.Note(b, e.SCN)
	}
}

// conceal keeps from the target what the rules hide, in this table or in another
// of its owner. s is the state before the view's event.
func (k *task) conceal(v *view, s state) {
	if err := k.hidden.Withhold(v.binding, written(v.DDL, s), v.SCN); err != nil {
		v.misfit = cmp.Or(v.misfit, fmt.Errorf("%w, then restart the sink, and resume with --retry", err))
	}
	if v.ObjectType == "TABLE" && v.binding.LeavesOutColumns() { // files and copies of the topics keep the statement
		v.DDL = new(*v.DDL)
		v.Statement = k.hidden.Mask(v.binding, v.Statement)
	}
}

// written returns the columns that the sink has taken before an event, under the
// source's names. It is nil if the target has no such table.
func written(e *event.DDL, s state) *schema.Table {
	if s.Target == nil || s.Mapped == nil || e.Before == nil {
		return nil
	}
	t := e.Before.Clone()
	t.Columns = slices.DeleteFunc(t.Columns, func(c schema.Column) bool { return s.Mapped.Index(c.ID) < 0 })
	return t
}
