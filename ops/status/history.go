package status

import (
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

// appendChange adds an event to the history of its table.
func appendChange(history []Change, e *event.DDL) []Change {
	c := Change{Version: e.Version, Kind: e.Kind, Name: e.Name, SCN: e.SCN, User: e.User, Statement: e.Statement, Note: e.Stopped}
	if e.Millis != 0 {
		c.Time = time.UnixMilli(e.Millis).UTC()
	}
	if e.BeginsSnapshot() {
		c.Note = e.Snapshot.Reason
	}
	var last []Column
	if len(history) > 0 {
		last = history[len(history)-1].After
	}
	c.Before = columnsOf(e.Before, last)
	c.After = columnsOf(e.After, last)
	return append(history, c)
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
