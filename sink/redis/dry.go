package redis

import (
	"context"
	"errors"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/redis/redisdb"
)

// Dry returns a target that only plans DDL, for sink.Rehearse. It takes each
// of its tables to have rows. The URL gives the keys their prefix.
func Dry(url string) (sink.Target, error) {
	address, err := redisdb.Parse(url)
	if err != nil {
		return nil, err
	}
	return dry{address.Keys, map[string]found{}}, nil
}

type dry struct {
	keys   redisdb.Keys
	tables map[string]found
}

func (dry) Load(context.Context) (sink.Progress, error) { return sink.Progress{}, nil }

func (dry) Write(context.Context, []sink.Batch, []sink.Move) error {
	return errors.New("a dry run takes no rows")
}

func (d dry) job(c sink.Change) (*job, error) {
	if !concernsRows(c) {
		return &job{}, nil
	}
	from, to := names(d.keys, c)
	j, err := newJob(d.keys, c, d.tables[from], d.tables[to])
	if err != nil {
		return nil, err
	}
	for _, e := range j.Edits {
		if e.NoValues != "" {
			return nil, refuse("%s", e.NoValues)
		}
	}
	return j, nil
}

func (d dry) Plan(_ context.Context, c sink.Change) ([]string, error) {
	j, err := d.job(c)
	if err != nil {
		return nil, err
	}
	return j.words, nil
}

func (d dry) Alter(_ context.Context, c sink.Change, _ sink.TableState) error {
	j, err := d.job(c)
	if err != nil {
		return err
	}
	delete(d.tables, j.From)
	if j.Now != nil {
		d.tables[j.To] = found{definition: j.Now, filled: true}
	}
	return nil
}

func (d dry) Name(n schema.Name) string { return d.keys.Table(n) }

func (dry) Close() error { return nil }
