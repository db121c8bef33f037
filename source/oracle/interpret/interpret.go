// Package interpret works out what Oracle's DDL does to the captured tables,
// and hands that to the source task as data.
//
// It goes by the names in a statement's text, which like the task's definitions
// are those of that moment. A table that a statement may have changed in a way
// that cannot be told is re-synced or stopped, never left as it was.
package interpret

import (
	"cmp"
	"context"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// An interpreter sends each statement to the parts that follow it.
type interpreter struct {
	tables     *captured
	uncaptured *uncaptured
	keys       *deferrableKeys
	named      namedTable
	relatives  relatives
	holders    holders
}

func newInterpreter(env source.Env) source.Interpreter {
	tables := newCaptured(env)
	i := &interpreter{tables: tables, uncaptured: newUncaptured(env), keys: newDeferrableKeys(env)}
	i.named = namedTable{tables: tables, keys: i.keys}
	i.relatives = relatives{tables: tables, uncaptured: i.uncaptured}
	i.holders = holders{tables: tables, relatives: i.relatives}
	return i
}

func (i *interpreter) Recall(d *event.DDL) {
	i.keys.recall(d)
	i.tables.dependents.note(d)
}

func (i *interpreter) Preview(found []source.Found) { i.keys.preview(found) }

func (i *interpreter) Begin() { i.keys.begin() }

func (i *interpreter) Row(ctx context.Context, c source.Change) error {
	i.keys.watch(c)
	if c.Published {
		return nil
	}
	if err := weighUnits(ctx, i.tables, c); err != nil {
		return err
	}
	i.tables.paddings.noteRow(c)
	return nil
}

func (i *interpreter) Confirm(ctx context.Context, table int64, found *source.Found) error {
	i.keys.endPresumption(table)
	return confirmUnits(ctx, i.tables, i.tables.ByID(table), found)
}

func (i *interpreter) PassOver(found *source.Found) { i.uncaptured.take(found) }

func (i *interpreter) Ignores(name schema.Name) bool { return i.uncaptured.special[name] }

func (i *interpreter) End(ctx context.Context) error {
	return i.tables.paddings.stopUnknown(ctx, i.tables)
}

func (i *interpreter) Save(c *event.Checkpoint) {
	c.SharedKeys = i.keys.shared
	c.Paddings = i.tables.paddings.byTable
}

func (i *interpreter) Statement(ctx context.Context, scn source.SCN, d *source.DDL) error {
	s := parse(scn, d)
	if err := i.holders.dropSuperseded(ctx, s); err != nil {
		return err
	}
	s, t := i.tables.judge(s)
	reached, err := i.relatives.reached(s)
	if err != nil {
		return err
	}
	if predatesCapture(i.tables, s, t) {
		err = followOlder(ctx, i.tables, s, t)
	} else {
		err = i.follow(ctx, s, t, len(reached) > 0)
	}
	if err != nil {
		return err
	}
	return reach(ctx, i.tables, s, reached)
}

// follow publishes what a statement does to the object that it names. t is the captured
// table that it concerns, or nil. reaches says that it has other tables' events to come.
func (i *interpreter) follow(ctx context.Context, s statement, t *source.TableState, reaches bool) error {
	if err := i.named.stopReplaced(ctx, s, t); err != nil {
		return err
	}
	if err := i.named.stopExchanged(ctx, s, t); err != nil {
		return err
	}
	if oranames.InRecycleBin(s.NewName) {
		return nil
	}
	if err := i.relatives.followParent(ctx, s, t); err != nil {
		return err
	}
	listed := i.tables.Moment().Tables
	switch {
	case t != nil:
		return i.named.follow(ctx, s, i.tables.ByID(t.Def.ID))
	case s.creates() && listed.Match(s.Name):
		i.uncaptured.forget(s.Name)
		return i.named.create(ctx, s)
	case s.arrival().Table != "" && listed.Match(s.arrival()) && !i.uncaptured.special[s.Name]:
		i.uncaptured.forget(s.Name)
		return i.named.arrive(ctx, s)
	}
	return i.followUncaptured(ctx, s, reaches)
}

// followUncaptured follows a statement on anything but a captured table.
func (i *interpreter) followUncaptured(ctx context.Context, s statement, reaches bool) error {
	i.uncaptured.follow(s)
	if err := i.holders.follow(ctx, s); err != nil {
		return err
	}
	// A target that ran TRUNCATE CLUSTER besides its tables' own events could lose their later rows.
	superseded := reaches && s.Reach == ddl.TruncatesCluster
	if !s.verdict.Pass || s.log.Recursive || superseded {
		return nil
	}
	return i.tables.publish(ctx, s.alteration(nil, event.Other, nil))
}

// Reread finds the tables that a statement may have changed before their history begins. The history has any later one.
func (i *interpreter) Reread(ctx context.Context, scn source.SCN, d *source.DDL, rewound func(int64) bool) ([]source.Obstacle, error) {
	s := parse(scn, d)
	reached, err := i.relatives.reached(s)
	if err != nil {
		return nil, err
	}
	var obstacles []source.Obstacle
	for _, r := range reached {
		t := i.tables.ByID(r.def.ID)
		if rewound(r.def.ID) && i.tables.isOlder(t) && !wasSpared(ctx, i.tables, s, t) {
			obstacles = append(obstacles, source.Obstacle{Table: r.def.ID, Cause: errMayBeReached(s)})
		}
	}
	t := i.tables.ByObject(d.Object)
	if d.Object == 0 {
		t = i.tables.ByName(s.Name)
	}
	if t != nil && i.tables.Moment().Commit <= t.Since && !s.leavesRows() {
		obstacles = append(obstacles, source.Obstacle{Table: t.Def.ID, Cause: source.ErrOlder})
	}
	return obstacles, nil
}

// predatesCapture reports whether a statement is one whose effect the definitions have had from the start.
func predatesCapture(tables *captured, s statement, named *source.TableState) bool {
	if s.changesNothing() {
		return false
	}
	if now := tables.Moment(); now.Horizon > 0 && now.Commit <= now.Horizon {
		return true
	}
	return slices.ContainsFunc([]*source.TableState{tables.ByObject(s.log.Object), named}, tables.isOlder)
}

// followOlder deals with a statement that is older than the definitions that
// the capture began with. named is the table that now has the statement's name.
func followOlder(ctx context.Context, tables *captured, s statement, named *source.TableState) error {
	own := tables.ByObject(s.log.Object)
	if s.log.Object == 0 {
		own = cmp.Or(tables.ByName(s.NewName), named)
	}
	if own == nil && tables.Moment().Tables.Match(s.Name) {
		tables.Log.Warn("passing over a statement on a table that was gone when the capture began", "scn", s.scn, "statement", s.Text)
	}
	if s.leavesRows() {
		return nil
	}
	for _, t := range []*source.TableState{own, named, tables.ByName(s.NewName), tables.ByName(s.Other())} {
		if t == nil {
			continue
		}
		if err := tables.Stop(ctx, t.Def, s.scn, source.ErrOlder); err != nil {
			return err
		}
	}
	return nil
}
