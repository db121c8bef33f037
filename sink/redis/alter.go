package redis

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/redoline/redoline/sink"
)

func (t *target) journalKey(id int64) string {
	return t.keys.Own("change", t.owner, strconv.FormatInt(id, 10))
}

func (t *target) Plan(ctx context.Context, c sink.Change) ([]string, error) {
	if !concernsRows(c) {
		return nil, nil
	}
	j, err := t.prepare(ctx, c, &commit{})
	if err != nil {
		return nil, err
	}
	return j.words, nil
}

// prepare works out a change, and adds to a commit what that takes for granted.
func (t *target) prepare(ctx context.Context, c sink.Change, begin *commit) (*job, error) {
	var tables [2]found
	from, to := names(t.keys, c)
	for i, name := range []string{from, to} {
		var err error
		tables[i], err = t.find(ctx, name)
		if err != nil {
			return nil, err
		} else if tables[i].journal != "" {
			return nil, t.rescueTable(ctx, name, tables[i].journal)
		}
		t.expectTable(begin, name, tables[i])
	}
	return newJob(t.keys, c, tables[0], tables[1])
}

func (t *target) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	journal := t.journalKey(next.ID)
	if p, err := t.position(ctx, journal); err != nil {
		return err
	} else if p != nil {
		return t.rescue(ctx, journal)
	}
	var begin commit
	begin.expectRevision(t.progressKey(), next.ID, next.Revision-1)
	begin.expect(journal, "step", "")
	if !concernsRows(c) {
		begin.storeState(t.progressKey(), next)
		return t.commit(ctx, &begin)
	}

	expectations := begin
	j, err := t.prepare(ctx, c, &begin)
	if isRefusal(err) {
		return t.unlessStale(ctx, expectations, err)
	} else if err != nil {
		return err
	}
	j.Progress, j.Next = t.progressKey(), next
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	begin.add("UNLINK", journal+newRows) // left only if someone has deleted a journal
	begin.add("UNLINK", journal+parked)
	begin.add("HSET", journal, "job", text, "phase", j.firstPhase(), "step", rand.Text())
	for _, name := range []string{j.From, j.To} {
		begin.add("HSET", t.definitionKey(name), "journal", journal)
	}
	if err := t.commit(ctx, &begin); err != nil {
		return err
	}
	if err := t.run(ctx, journal); err != nil {
		return err
	}

	// Another task may have taken the last step, or have met a refusal.
	var ended commit
	ended.expectRevision(j.Progress, next.ID, next.Revision)
	ended.expect(j.Progress, "state:"+strconv.FormatInt(next.ID, 10), next.Data)
	return t.commit(ctx, &ended)
}

// rescue takes a change that was begun before to its end, whether or not its
// task is still at work. It returns ErrFenced, as the caller's knowledge is then stale.
func (t *target) rescue(ctx context.Context, journal string) error {
	if err := t.run(ctx, journal); err != nil && !isRefusal(err) { // the Alter that is repeated will meet a refusal too
		return err
	}
	return sink.ErrFenced
}

// rescueTable is rescue for the journal that a table names, which someone may have deleted.
func (t *target) rescueTable(ctx context.Context, table, journal string) error {
	if err := t.rescue(ctx, journal); !errors.Is(err, sink.ErrFenced) {
		return err
	}
	var orphaned commit
	orphaned.expect(t.definitionKey(table), "journal", journal)
	orphaned.expect(journal, "step", "")
	return t.unlessStale(ctx, orphaned, refuse("a change of %s was under way, and its journal has been deleted; "+
		"delete every %[1]s:* and the key %q, and take a snapshot", table, t.definitionKey(table)))
}
