package status

import (
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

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

// takeDecision takes a record with a request or an order.
func (f *fold) takeDecision(c *event.Control, offset int64) {
	d := Decision{Time: c.Time, By: c.By, Sink: c.Sink, offset: offset, order: c.Order}
	if r := c.Request; r != nil {
		d.Action = r.Action
		d.Tables = []schema.Name{c.Table}
		d.TableID = c.TableID
		d.Pause = r.Pause
		if p := f.report(c.Sink, c.TableID).Pause; p != nil && p.ID == r.Pause {
			d.Statement = p.Statement
		}
	} else {
		d.Action = c.Order.Action
		d.SCN = c.Order.SCN
		d.order.Keys = nil // those of a repair would fill the memory
	}
	if d.Action == event.ActionIgnore && d.Statement != "" {
		table := sinkTable{c.Sink, c.TableID}
		f.ignored[table] = append(f.ignored[table], d.Statement)
	}
	f.decisions = appendKeeping(f.decisions, d, keptDecisions)
}

// decisionsOf returns those for the source, and for one sink.
func (f *fold) decisionsOf(sink string, c *event.Checkpoint) (all []Decision) {
	for _, d := range f.decisions {
		if d.Sink != "" && d.Sink != sink {
			continue
		}
		if d.order == nil {
			d.Answered = f.report(sink, d.TableID).Answered > d.offset
		} else {
			d.Answered = c.Answered > d.offset
			d.Refused = c.Refusals[d.offset]
			for _, id := range d.order.Tables { // the DDL topic may have been read after the order
				if e := f.tables.Last(id); e != nil {
					d.Tables = append(d.Tables, e.Name)
				}
			}
		}
		all = append(all, d)
	}
	return all
}
