package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// ErrRequest is wrapped by the error for a request that makes no sense as it stands.
var ErrRequest = errors.New("nothing was requested")

// A Request asks a sink to pause or resume tables.
type Request struct {
	// Table is OWNER.TABLE, or just TABLE if that is unique, in any letter
	// case. Empty means every table to which the action applies.
	Table string
	// Action may be empty to resume a table that has only one way on.
	Action event.Action
	// By says who asks.
	By string
}

// An Answer is what became of a request for one table.
type Answer struct {
	// Table is its state afterwards.
	Table  Table        `json:"table"`
	Action event.Action `json:"action"`
	// Answered is false if the sink has not acted yet. It will when it can.
	Answered bool `json:"answered"`

	offset int64
}

// answerWait is how long Send waits for a sink that is running.
const answerWait = 15 * time.Second

// Send puts a request on the control topic, and waits for the sink's answer if it is running.
func (p Pipeline) Send(ctx context.Context, r Request) ([]Answer, error) {
	tables, err := p.tables(ctx)
	if err != nil {
		return nil, err
	}
	answers, err := r.address(tables)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	return p.send(ctx, answers, r.By)
}

// Resume ends the pauses that a request to pause has begun, and no others.
func (p Pipeline) Resume(ctx context.Context, paused []Answer, by string) ([]Answer, error) {
	var answers []Answer
	for _, a := range paused {
		if a.Table.Pause != nil && strings.HasPrefix(a.Table.Pause.ID, "operator:") {
			answers = append(answers, Answer{Table: a.Table, Action: event.ActionRetry})
		}
	}
	return p.send(ctx, answers, by)
}

func (p Pipeline) send(ctx context.Context, answers []Answer, by string) ([]Answer, error) {
	var controls []event.Control
	for _, a := range answers {
		request := &event.Request{Action: a.Action}
		if a.Table.Pause != nil {
			request.Pause = a.Table.Pause.ID
		}
		controls = append(controls, event.Control{By: by, Sink: p.Sink, TableID: a.Table.ID, Table: a.Table.Name, Request: request})
	}
	offsets, err := p.cluster().WriteControls(ctx, p.Prefix, controls...)
	if err != nil {
		return nil, err
	}
	for i := range answers {
		answers[i].offset = offsets[i]
	}
	return answers, p.await(ctx, answers)
}

func (p Pipeline) await(ctx context.Context, answers []Answer) error {
	if running, err := p.SinkRuns(ctx); err != nil || !running {
		return err
	}
	for began := time.Now(); time.Since(began) < answerWait; {
		status, err := p.Status(ctx)
		if err != nil {
			return err
		}
		for i, a := range answers {
			t := status.Tables[slices.IndexFunc(status.Tables, func(t Table) bool { return t.ID == a.Table.ID })]
			answers[i].Table, answers[i].Answered = t, t.answered > a.offset
		}
		if !slices.ContainsFunc(answers, func(a Answer) bool { return !a.Answered }) {
			break
		}
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// isCalled reports whether an operator's spelling stands for a name.
func isCalled(spelling string, n schema.Name) bool {
	spelling = strings.ReplaceAll(spelling, `"`, "")
	return strings.EqualFold(spelling, n.String()) || strings.EqualFold(spelling, n.Table)
}

// address returns the tables that the request is for, each with its action.
func (r Request) address(tables []*Table) ([]Answer, error) {
	pausing := r.Action == event.ActionPause
	var named, chosen []*Table
	for _, t := range tables {
		// A table that is paused before a rename still has its old name in the target.
		if r.Table == "" || isCalled(r.Table, t.Name) || t.Pause != nil && slices.ContainsFunc(t.names, func(n schema.Name) bool { return isCalled(r.Table, n) }) {
			named = append(named, t)
			if pausing && t.Pause == nil && t.State != Dropped || !pausing && t.Pause != nil {
				chosen = append(chosen, t)
			}
		}
	}
	if exact := slices.IndexFunc(chosen, func(t *Table) bool { return t.Name.String() == r.Table }); exact >= 0 {
		chosen = chosen[exact : exact+1]
	}
	switch {
	case r.Table != "" && len(named) == 0:
		return nil, fmt.Errorf("there is no table %s; redoline status lists them", r.Table)
	case r.Table != "" && len(chosen) > 1:
		return nil, fmt.Errorf("%s could be %s or %s; give the name as redoline status shows it", r.Table, chosen[0].Name, chosen[1].Name)
	case r.Table != "" && len(chosen) == 0 && named[len(named)-1].State == Stopped:
		return nil, fmt.Errorf("only the source can bring this table back. %s", named[len(named)-1].Stopped)
	case r.Table != "" && len(chosen) == 0:
		return nil, fmt.Errorf("%s is %s", named[len(named)-1].Name, named[len(named)-1].State)
	}

	answers := []Answer{}
	var unfit error
	for _, t := range chosen {
		switch {
		case pausing, slices.Contains(t.Pause.Actions, r.Action):
			answers = append(answers, Answer{Table: *t, Action: r.Action})
		case len(t.Pause.Actions) == 1 && r.Action != event.ActionSkipRow && r.Action != event.ActionSnapshot: // there is nothing to decide
			answers = append(answers, Answer{Table: *t, Action: t.Pause.Actions[0]})
		default:
			unfit = fmt.Errorf("%s needs %s: %s", t.Name, flags(t.Pause.Actions), t.Pause.Reason)
		}
	}
	if len(answers) == 0 && unfit != nil {
		return nil, unfit
	}
	return answers, nil
}

func flags(actions []event.Action) string {
	var all []string
	for _, a := range actions {
		all = append(all, "--"+string(a))
	}
	return strings.Join(all, " | ")
}
