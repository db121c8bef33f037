package status

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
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

// History returns the DDL events of a table, oldest first, which the caller must not modify. The first
// call reads the whole DDL topic. Later ones, on any Status of the same Watch, read only what it has gained.
func (s *Status) History(ctx context.Context, id int64) ([]Change, error) {
	return s.histories.of(ctx, id, s.historyEnd)
}

// histories holds the events that have been read so far, in short. It is safe for concurrent use.
type histories struct {
	pipeline Pipeline

	mu sync.Mutex
	// next is the offset up to which the DDL topic has been read.
	next    int64
	byTable map[int64][]Change
}

func newHistories(p Pipeline) *histories {
	return &histories{pipeline: p, byTable: map[int64][]Change{}}
}

// of returns a table's, once the topic has been read up to an offset.
func (h *histories) of(ctx context.Context, id, end int64) ([]Change, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	take := func(r *kgo.Record) error {
		e, err := kafka.DecodeDDL(r)
		if err != nil {
			return err
		}
		h.byTable[e.TableID] = appendChange(h.byTable[e.TableID], e)
		h.next = r.Offset + 1
		return nil
	}
	if err := h.pipeline.Cluster().Read(ctx, take, kafka.Between(h.pipeline.Prefix.DDL(), h.next, end)); err != nil {
		return nil, err
	}
	h.next = max(h.next, end) // the range may end in a marker
	return slices.Clip(h.byTable[id]), nil
}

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
