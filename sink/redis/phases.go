package redis

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"
)

// Here are the phases of a job. Each adds the work of one page to a commit, and says where to go on.

// After a journal's key, newRows names the list of the keys that the rows will
// have, and parked that of those among them whose rows are parked.
const newRows, parked = ":rows", ":parked"

func (p *position) parking(key string) string { return p.keys.About("parked", key) }

// An outcome is what becomes of a row.
type outcome struct {
	was, now entry
	removed  bool
	// contested is set if its new key is, or was, another row's.
	contested bool
}

// outcomes works out the page at the cursor.
func (p *position) outcomes(ctx context.Context) (all []outcome, next string, err error) {
	page, err := p.page(ctx, p.rowsKey(p.From), p.From+":", p.cursor)
	if err != nil || len(page.rows) == 0 {
		return nil, page.next, err
	} else if p.NoRows != "" {
		return nil, "", refuse("%s", p.NoRows)
	}
	digested := p.Now.digested()
	for _, e := range page.rows {
		o := outcome{was: e, now: e}
		if p.Remove != nil {
			o.removed, err = p.Remove.has(e.row)
		}
		if err == nil {
			o.now.row, err = p.edited(e.row)
		}
		if err != nil {
			return nil, "", err
		}
		if p.Moves {
			o.now.key = p.newKey(digested, e.key, o.now.row)
		}
		all = append(all, o)
	}
	if p.Moves && p.From == p.To {
		listed, err := p.listed(ctx, p.rowsKey(p.From), all)
		if err != nil {
			return nil, "", err
		}
		for i, o := range all {
			all[i].contested = listed[i] && o.now.key != o.was.key
		}
	}
	return all, page.next, nil
}

// listed reports for each outcome whether a sorted set has its new key.
func (p *position) listed(ctx context.Context, list string, all []outcome) ([]bool, error) {
	args := []any{"ZMSCORE", list}
	for _, o := range all {
		args = append(args, o.now.key)
	}
	scores, err := p.client.Do(ctx, args...).Slice()
	listed := make([]bool, len(all))
	for i, score := range scores {
		listed[i] = score != nil
	}
	return listed, judge(err)
}

// edited returns a row's new fields. Those that are no column's stay.
func (j *job) edited(old row) (row, error) {
	now := maps.Clone(old)
	for _, name := range j.Drops {
		delete(now, name)
	}
	for _, e := range j.Edits {
		if e.Old != "" {
			delete(now, e.Old)
		}
	}
	for _, e := range j.Edits {
		value, ok := old[e.Old]
		switch c := j.Now.column(e.Field); {
		case e.Old == "":
			if err := now.set(*c, e.Initial); err != nil {
				return nil, err
			}
		case !ok && e.NotNull:
			return nil, refuse("column %q is to be NOT NULL, but has NULLs in the target; take a snapshot", e.Field)
		case ok && e.NoValues != "":
			return nil, refuse("%s", e.NoValues)
		case ok && e.Pad:
			now[e.Field] = c.Type.Pad(value)
		case ok:
			now[e.Field] = value
		}
	}
	delete(now, marker)
	if len(j.Now.Key) == 0 {
		now[marker] = ""
	}
	return now, nil
}

// newKey gives the same key each time, as check and rewrite must agree.
func (j *job) newKey(digested []string, old string, r row) string {
	if len(j.Now.Key) > 0 {
		return j.Now.keyOf(j.To, r)
	}
	serial := old[strings.LastIndexByte(old, ':')+1:]
	if len(j.Was.Key) > 0 {
		sum := sha256.Sum256([]byte(old))
		serial = hex.EncodeToString(sum[:serialBytes])
	}
	return groupOf(j.To, digested, r) + serial
}

func (p *position) check(ctx context.Context, c *commit) (phase, cursor string, err error) {
	all, next, err := p.outcomes(ctx)
	if err == nil && p.Moves && len(all) > 0 {
		err = p.reserve(ctx, c, all)
	}
	if next == "" {
		return phaseRewrite, "", err
	}
	return phaseCheck, next, err
}

// reserve lists the new keys, each of which must be one row's alone.
func (p *position) reserve(ctx context.Context, c *commit, all []outcome) error {
	listed, err := p.listed(ctx, p.journal+newRows, all)
	if err != nil {
		return err
	}
	var members []any
	seen := map[string]bool{}
	for i, o := range all {
		if listed[i] || seen[o.now.key] {
			return refuse("two rows of the target would have the key %.200q; take a snapshot", o.now.key)
		}
		seen[o.now.key] = true
		if o.now.key != o.was.key && !o.contested {
			c.add(opFree, o.now.key)
		}
		members = append(members, 0, o.now.key)
	}
	c.add("ZADD", p.journal+newRows, members...)
	return nil
}

func (p *position) rewrite(ctx context.Context, c *commit) (phase, cursor string, err error) {
	all, next, err := p.outcomes(ctx)
	for _, o := range all {
		key := o.was.key
		if o.removed {
			c.add("UNLINK", key)
			c.add("ZREM", p.rowsKey(p.From), key)
			continue
		}
		c.add(opPresent, key)
		c.turn(key, o.was.row, o.now.row)
		switch {
		case o.contested:
			c.add("RENAME", key, p.parking(o.now.key))
			c.add("ZADD", p.journal+parked, 0, o.now.key)
		case o.now.key != key:
			c.add(opFree, o.now.key)
			c.add("RENAME", key, o.now.key)
		}
	}
	if next == "" {
		return phaseUnpark, "", err
	}
	return phaseRewrite, next, err
}

// turn changes the fields that differ. It sets before it deletes, so the hash is never empty.
func (c *commit) turn(key string, was, now row) {
	var set, gone []any
	for name, value := range now {
		if old, ok := was[name]; !ok || old != value {
			set = append(set, name, value)
		}
	}
	for name := range was {
		if _, ok := now[name]; !ok {
			gone = append(gone, name)
		}
	}
	if len(set) > 0 {
		c.add("HSET", key, set...)
	}
	if len(gone) > 0 {
		c.add("HDEL", key, gone...)
	}
}

// drain takes a page of keys off a list. It returns the phase again, unless that was the last.
func (p *position) drain(ctx context.Context, c *commit, list string, each func(key string)) (phase string, err error) {
	keys, err := p.client.Do(ctx, "ZRANGEBYLEX", list, "-", "+", "LIMIT", 0, pageRows).StringSlice()
	var members []any
	for _, key := range keys {
		each(key)
		members = append(members, key)
	}
	if len(keys) > 0 {
		c.add("ZREM", list, members...)
	}
	if len(keys) < pageRows {
		return phaseFinish, judge(err)
	}
	return p.phase, nil
}

func (p *position) unpark(ctx context.Context, c *commit) (string, error) {
	return p.drain(ctx, c, p.journal+parked, func(key string) {
		c.add(opFree, key)
		c.add("RENAME", p.parking(key), key)
	})
}

func (p *position) clear(ctx context.Context, c *commit) (string, error) {
	return p.drain(ctx, c, p.rowsKey(p.From), func(key string) { c.add("UNLINK", key) })
}
