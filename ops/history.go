package ops

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A Change is one step in a table's life.
type Change struct {
	Version int64       `json:"version"`
	Kind    event.Kind  `json:"kind"`
	Name    schema.Name `json:"name"`
	SCN     int64       `json:"scn"`
	// Time and User are those of the statement, if the source tells.
	Time      time.Time `json:"time,omitzero"`
	User      string    `json:"user,omitempty"`
	Statement string    `json:"statement,omitempty"`
	// Note is why the table stopped, or a snapshot began.
	Note   string   `json:"note,omitempty"`
	Before []Column `json:"before"`
	After  []Column `json:"after"`
}

// A Column is one in a Change. Its ID survives renames.
type Column struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Definition is its type and constraints, such as "NUMBER(10) NOT NULL KEY".
	Definition string `json:"definition"`
}

// History returns the DDL events of a table, oldest first. The caller must not modify them.
func (t Table) History() []Change { return slices.Clip(t.history) }

// Find returns the tables that a spelling stands for, as in a Request. Several may have had one name.
func (s *Status) Find(spelling string) ([]Table, error) {
	found := slices.DeleteFunc(slices.Clone(s.Tables), func(t Table) bool {
		return !slices.ContainsFunc(t.names, func(n schema.Name) bool { return isCalled(spelling, n) })
	})
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: there is no table %s; redoline status lists them", ErrRequest, spelling)
	}
	return found, nil
}

func (t *Table) record(e *event.DDL) {
	c := Change{Version: e.Version, Kind: e.Kind, Name: e.Name, SCN: e.SCN, User: e.User, Statement: e.Statement, Note: e.Stopped}
	if e.Millis != 0 {
		c.Time = time.UnixMilli(e.Millis).UTC()
	}
	if e.BeginsSnapshot() {
		c.Note = e.Snapshot.Reason
	}
	var last []Column
	if len(t.history) > 0 {
		last = t.history[len(t.history)-1].After
	}
	c.Before, c.After = columnsOf(e.Before, last), columnsOf(e.After, last)
	t.history = append(t.history, c)
}

// columnsOf describes a table's columns. It returns last if that is equal, so
// that a table that is truncated every minute does not fill the memory.
func columnsOf(table *schema.Table, last []Column) (columns []Column) {
	if table == nil {
		return nil
	}
	for _, c := range table.Columns {
		definition := c.Type.String()
		if c.Default != "" {
			definition += " DEFAULT " + c.Default
		}
		if c.NotNull {
			definition += " NOT NULL"
		}
		if slices.Contains(table.Key, c.ID) {
			definition += " KEY"
		}
		columns = append(columns, Column{c.ID, c.Name, definition})
	}
	if slices.Equal(columns, last) {
		return last
	}
	return columns
}

// A Decision is an operator's request to a sink, or order to the source.
type Decision struct {
	Time   time.Time    `json:"time"`
	By     string       `json:"by"`
	Action event.Action `json:"action"`
	// Sink is empty for an order that concerns every sink.
	Sink   string        `json:"sink,omitempty"`
	Tables []schema.Name `json:"tables,omitempty"`
	// TableID, Pause and Statement are those of the pause that a request ends.
	TableID   int64  `json:"table_id,omitempty"`
	Pause     string `json:"pause,omitempty"`
	Statement string `json:"statement,omitempty"`
	// SCN is where a rewind goes to.
	SCN int64 `json:"scn,omitempty"`
	// Answered is false until the task has dealt with it. Refused is why the source did nothing, if it still knows.
	Answered bool   `json:"answered"`
	Refused  string `json:"refused,omitempty"`

	offset int64
	order  *event.Order
}

// keptDecisions is how many a Status has at most. The control topic has them all.
const keptDecisions = 1000

func (f *fold) decide(c *event.Control, offset int64) {
	d := Decision{Time: c.Time, By: c.By, Sink: c.Sink, offset: offset, order: c.Order}
	if r := c.Request; r != nil {
		d.Action, d.Tables, d.TableID, d.Pause = r.Action, []schema.Name{c.Table}, c.TableID, r.Pause
		if p := cmp.Or(f.reports[c.Sink][c.TableID], &event.Report{}).Pause; p != nil && p.ID == r.Pause {
			d.Statement = p.Statement
		}
		if table := (sinkTable{c.Sink, c.TableID}); r.Action == event.ActionIgnore && d.Statement != "" {
			f.ignored[table] = append(f.ignored[table], d.Statement)
		}
	} else {
		d.Action, d.SCN = c.Order.Action, c.Order.SCN
		d.order.Keys = nil // those of a repair would fill the memory
	}
	f.decisions = append(f.decisions[max(0, len(f.decisions)+1-keptDecisions):], d)
}

// decisionsOf returns those for the source, and for one sink.
func (f *fold) decisionsOf(sink string, c *event.Checkpoint) (all []Decision) {
	for _, d := range f.decisions {
		if d.Sink != "" && d.Sink != sink {
			continue
		}
		if d.order == nil {
			d.Answered = cmp.Or(f.reports[sink][d.TableID], &event.Report{}).Answered > d.offset
		} else {
			d.Answered, d.Refused = c.Answered > d.offset, c.Refusals[d.offset]
			for _, id := range d.order.Tables { // the DDL topic may have been read after the order
				if t := f.byID[id]; t != nil {
					d.Tables = append(d.Tables, t.Name)
				}
			}
		}
		all = append(all, d)
	}
	return all
}
