package file

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// noteExtension is that of no data file.
const noteExtension = "json"

// A note is the file by which a log tells of all that happens to its table
// besides the changes of rows. docs/files.md describes it, and it is frozen.
type note struct {
	Format int    `json:"format"`
	Action string `json:"action"`
	// From and To are the other half of a rename, in the table's other log.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`

	Owner    string       `json:"owner"`
	Table    string       `json:"table"`
	ID       int64        `json:"id"`
	Version  int64        `json:"version"`
	Truncate bool         `json:"truncate,omitempty"`
	Remove   *span        `json:"remove,omitempty"`
	Columns  []noteColumn `json:"columns,omitempty"`
	Key      []int        `json:"key,omitempty"`
	Indexes  []index      `json:"indexes,omitempty"`
	Event    *noteEvent   `json:"event,omitempty"`
}

// The actions.
const (
	actionCreate = "create"
	actionAlter  = "alter"
	actionMove   = "move"
	actionDrop   = "drop"
)

type noteColumn struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	Field   string `json:"field"`
	Type    string `json:"type"`
	NotNull bool   `json:"not_null"`

	// The rest says what this note does to the column.
	Added          bool    `json:"added,omitempty"`
	Initial        *string `json:"initial,omitempty"`
	InitialUnknown bool    `json:"initial_unknown,omitempty"`
	OldName        string  `json:"old_name,omitempty"`
	OldType        string  `json:"old_type,omitempty"`
	Conversion     string  `json:"conversion,omitempty"`
}

var conversions = map[schema.Conversion]string{schema.Keep: "keep", schema.Padded: "pad", schema.Undefined: "undefined"}

type index struct {
	Name    string `json:"name"`
	Columns []int  `json:"columns"`
}

type span struct {
	Column int    `json:"column"`
	From   string `json:"from,omitempty"`
	Below  string `json:"below,omitempty"`
}

type noteEvent struct {
	Kind      event.Kind `json:"kind"`
	Sequence  int64      `json:"sequence"`
	SCN       int64      `json:"scn"`
	Time      time.Time  `json:"time,omitzero"`
	Statement string     `json:"statement,omitempty"`
	// Snapshot is the reason for one that begins here.
	Snapshot string `json:"snapshot,omitempty"`
}

func newNote(action string, t *schema.Table, e *event.DDL) *note {
	n := &note{Format: logFormat, Action: action, Owner: t.Name.Owner, Table: t.Name.Table, ID: t.ID, Version: t.Version}
	if e == nil {
		return n
	}
	n.Version, n.Event = e.Version, &noteEvent{Kind: e.Kind, Sequence: e.Sequence, SCN: e.SCN}
	if e.Millis != 0 {
		n.Event.Time = time.UnixMilli(e.Millis).UTC()
	}
	if !e.Excluded {
		n.Event.Statement = e.Statement
	}
	if e.BeginsSnapshot() {
		n.Event.Snapshot = e.Snapshot.Reason
	}
	return n
}

// describe puts a shape in the note, and how its columns differ from those before, if there were any.
func (n *note) describe(f format, s, was *shape) {
	n.Key, n.Indexes = s.Table.Key, s.Indexes
	for _, c := range s.Table.Columns {
		column := noteColumn{ID: c.ID, Name: c.Name, Field: f.name(c.Name), Type: c.Type.String(), NotNull: c.NotNull}
		if was != nil {
			column.compare(c, was.Table)
		}
		n.Columns = append(n.Columns, column)
	}
}

func (n *noteColumn) compare(c schema.Column, before *schema.Table) {
	i := before.Index(c.ID)
	if i < 0 {
		n.Added, n.InitialUnknown = true, c.Initial.State == schema.Unknown
		if c.Initial.State == schema.Known {
			n.Initial = &c.Initial.Text
		}
		return
	}
	old := before.Columns[i]
	if old.Name != c.Name {
		n.OldName = old.Name
	}
	if old.Type != c.Type {
		n.OldType, n.Conversion = old.Type.String(), conversions[old.Type.ConversionTo(c.Type)]
	}
}

// addNote ends the log's open file with a note, from which on it has that shape.
func (l *log) addNote(ctx context.Context, tx *sql.Tx, n *note, s *shape) error {
	text, err := json.MarshalIndent(n, "", "  ")
	if err != nil {
		return err
	}
	l.shape = s
	file, err := l.addFile(ctx, tx, noteExtension, closed, "", 0)
	if err != nil {
		return err
	}
	return addChunk(ctx, tx, file, appendRow(nil, append(text, '\n')))
}
