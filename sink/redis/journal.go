package redis

// A change can concern more rows than one script may go through, so a journal
// makes it and its state one act.
//
//  1. One commit checks the revision, stores the job, and puts the journal's key
//     beside the table's old and new definitions. No Write passes that.
//  2. The phase check reads every row and changes none. A refusal removes the
//     journal. If keys are to change, it lists the new ones.
//  3. The phase rewrite changes the rows. One whose new key is another's old key
//     is parked, until the phase unpark. Or the phase clear deletes them all.
//  4. One commit stores the definition and the state, and removes the journal.
//
// Each step is a commit that deals with one page, and expects and replaces the
// journal's random step. So no step takes effect twice, however many tasks try it
// and however late. That needs no lock, and whoever meets a journal goes on with it.

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redoline/redoline/sink"
)

const (
	phaseCheck   = "check"
	phaseRewrite = "rewrite"
	phaseUnpark  = "unpark"
	phaseClear   = "clear"
	phaseFinish  = "finish"
)

// A position is how far a job has come.
type position struct {
	*target
	*job
	journal             string
	phase, cursor, step string
}

func (j *job) firstPhase() string {
	switch {
	case j.Clear:
		return phaseClear
	case j.NoRows != "" || j.Remove != nil || j.Moves || len(j.Drops)+len(j.Edits) > 0:
		return phaseCheck
	}
	return phaseFinish
}

// position reads a journal, and returns nil if there is none.
func (t *target) position(ctx context.Context, journal string) (*position, error) {
	fields, err := t.client.HGetAll(ctx, journal).Result()
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	p := &position{t, &job{}, journal, fields["phase"], fields["cursor"], fields["step"]}
	if json.Unmarshal([]byte(fields["job"]), p.job) != nil || p.Format != format {
		return nil, errFormat(journal)
	}
	return p, nil
}

// run takes steps until the journal is gone.
func (t *target) run(ctx context.Context, journal string) error {
	p, err := t.position(ctx, journal)
	for p != nil && err == nil {
		p, err = p.advance(ctx)
		if errors.Is(err, sink.ErrFenced) {
			p, err = t.position(ctx, journal)
		}
	}
	return err
}

// begin returns a commit that takes effect only at this position.
func (p *position) begin() *commit {
	c := &commit{}
	c.expect(p.journal, "step", p.step)
	return c
}

// advance takes one step, and returns the next position, or nil after the last.
func (p *position) advance(ctx context.Context) (*position, error) {
	c, next := p.begin(), *p
	var err error
	switch p.phase {
	case phaseCheck:
		next.phase, next.cursor, err = p.check(ctx, c)
	case phaseRewrite:
		next.phase, next.cursor, err = p.rewrite(ctx, c)
	case phaseUnpark:
		next.phase, err = p.unpark(ctx, c)
	case phaseClear:
		next.phase, err = p.clear(ctx, c)
	case phaseFinish:
		return nil, p.overcome(ctx, p.finish(ctx, c))
	default:
		return nil, errFormat(p.journal)
	}
	if err == nil {
		next.step = rand.Text()
		c.add("HSET", p.journal, "phase", next.phase, "cursor", next.cursor, "step", next.step)
		err = p.commit(ctx, c)
	}
	return &next, p.overcome(ctx, err)
}

// overcome gives up a job that is refused before it has changed a row. Later
// there is no way back, and a refusal counts as an outage.
func (p *position) overcome(ctx context.Context, cause error) error {
	if !isRefusal(cause) {
		return cause
	}
	if p.phase == phaseCheck {
		c := p.begin()
		c.add("UNLINK", p.journal+newRows)
		p.release(c)
		err := p.commit(ctx, c)
		if !isRefusal(err) {
			return cmp.Or(err, cause)
		}
		cause = err
	}
	err := fmt.Errorf("the change of %s is under way, and goes on once this is put right: %s", p.From, cause.Error())
	return p.unlessStale(ctx, *p.begin(), err)
}

func (p *position) release(c *commit) {
	c.add("HDEL", p.definitionKey(p.From), "journal")
	c.add("HDEL", p.definitionKey(p.To), "journal")
	c.add("UNLINK", p.journal)
}

func (p *position) finish(ctx context.Context, c *commit) error {
	if p.Moves {
		rows, err := p.client.ZCard(ctx, p.journal+newRows).Result()
		if err != nil {
			return judge(err)
		}
		c.add("UNLINK", p.rowsKey(p.From)) // RENAME would free it while the server waits
		if rows > 0 {
			c.add("RENAME", p.journal+newRows, p.rowsKey(p.To))
		}
	}
	c.add("HDEL", p.definitionKey(p.From), "definition")
	if p.Now != nil {
		text, err := json.Marshal(p.Now)
		if err != nil {
			return err
		}
		c.add("HSET", p.definitionKey(p.To), "definition", text)
	}
	c.storeState(p.Progress, p.Next)
	p.release(c)
	return p.commit(ctx, c)
}
