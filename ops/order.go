package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// An Order asks the source for a snapshot, or to move in its log.
type Order struct {
	Action event.Action
	// Tables are named as in a Request. All stands for every table that the source
	// has, and New for those that it has not streamed yet.
	Tables   []string
	All, New bool
	// SCN is where to rewind to, and 0 for the oldest log.
	SCN int64
	// ThisSink keeps a snapshot from the other sinks.
	ThisSink bool
	By       string
}

// A Receipt is what became of an order.
type Receipt struct {
	Action event.Action  `json:"action"`
	Tables []schema.Name `json:"tables"`
	// Answered is false if the source has not acted yet. It will when it can.
	Answered bool `json:"answered"`
	// Refused is why it did nothing.
	Refused string `json:"refused,omitempty"`

	ids    []int64 // of the Tables
	offset int64   // on the control topic
}

// Order puts an order on the control topic, and waits for the source's answer if it is running.
func (p Pipeline) Order(ctx context.Context, o Order) (*Receipt, error) {
	tables, err := p.tables(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := o.address(tables)
	if history, _ := p.cluster().History(ctx, p.Prefix); len(history) > 0 && !history[len(history)-1].Backfills {
		err = errors.New("this source can neither take snapshots nor move in its log, as it replays a file")
		if kafka.IsCopy(history[0].Stream) {
			err = fmt.Errorf("the topics under %s are a copy, to which no source listens; run the command with the brokers and prefix of the original topics", p.Prefix)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	receipt := &Receipt{Action: o.Action, Tables: []schema.Name{}}
	control := event.Control{By: o.By, Order: &event.Order{Action: o.Action, SCN: o.SCN, New: o.New}}
	if o.ThisSink {
		control.Sink = p.Sink
	}
	for _, t := range chosen {
		control.Order.Tables, receipt.Tables = append(control.Order.Tables, t.ID), append(receipt.Tables, t.Name)
	}
	offsets, err := p.cluster().WriteControls(ctx, p.Prefix, control)
	if err != nil {
		return nil, err
	}
	receipt.ids, receipt.offset = control.Order.Tables, offsets[0]
	if running, err := p.SourceRuns(ctx); err != nil || !running {
		return receipt, err
	}
	for began := time.Now(); time.Since(began) < answerWait; {
		checkpoint, err := p.cluster().LastCheckpoint(ctx, p.Prefix)
		if err != nil {
			return nil, err
		}
		if checkpoint != nil && checkpoint.Answered > offsets[0] {
			receipt.Answered, receipt.Refused = true, checkpoint.Refusals[offsets[0]]
			break
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return receipt, nil
}

// address returns the tables that the order is for.
func (o Order) address(tables []*Table) ([]*Table, error) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.ID == 0 || t.dropped })
	if o.All {
		return tables, nil
	}
	var chosen []*Table
	for _, name := range o.Tables {
		named := slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return !isCalled(name, t.Name) })
		if exact := slices.IndexFunc(named, func(t *Table) bool { return t.Name.String() == name }); exact >= 0 {
			named = named[exact : exact+1]
		}
		switch {
		case len(named) == 0:
			return nil, fmt.Errorf("there is no table %s; redoline status lists them", name)
		case len(named) > 1:
			return nil, fmt.Errorf("%s could be %s or %s; give the name as redoline status shows it", name, named[0].Name, named[1].Name)
		case o.Action == event.ActionRewind && named[0].keyless:
			return nil, fmt.Errorf("%s has no key, so its changes cannot be applied twice; take a snapshot of it instead", named[0].Name)
		case !slices.Contains(chosen, named[0]):
			chosen = append(chosen, named[0])
		}
	}
	return chosen, nil
}

// SourceRuns reports whether a source task runs, or was killed only seconds ago.
func (p Pipeline) SourceRuns(ctx context.Context) (bool, error) {
	return p.hasMembers(ctx, kafka.SourceGroup(p.Prefix))
}

// SinkRuns reports the same of the sink.
func (p Pipeline) SinkRuns(ctx context.Context) (bool, error) { return p.hasMembers(ctx, p.Sink) }

func (p Pipeline) hasMembers(ctx context.Context, group string) (bool, error) {
	client, err := p.cluster().Client()
	if err != nil {
		return false, err
	}
	defer client.Close()
	groups, err := kadm.NewClient(client).DescribeGroups(ctx, group)
	return len(groups[group].Members) > 0, err
}

// Job returns what Status.Progress takes.
func (r *Receipt) Job() *Receipt { return r }
