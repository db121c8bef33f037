package redis

import (
	"context"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/redis/internal/redisdb"
)

// newModel needs the URL, which gives the keys their prefix.
func newModel(url string) (sink.Model, error) {
	address, err := redisdb.Parse(url)
	if err != nil {
		return nil, err
	}
	return model{address.Keys, map[string]found{}}, nil
}

// A model remembers the definitions that a server would hold.
type model struct {
	keys   redisdb.Keys
	tables map[string]found
}

func (model) Traits() sink.Traits { return sink.Traits{} }

func (m model) job(c sink.Change) (*job, error) {
	if !concernsRows(c) {
		return &job{}, nil
	}
	from, to := names(m.keys, c)
	j, err := newJob(m.keys, c, m.tables[from], m.tables[to])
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

func (m model) Plan(_ context.Context, c sink.Change) ([]string, error) {
	j, err := m.job(c)
	if err != nil {
		return nil, err
	}
	return j.words, nil
}

func (m model) Assume(c sink.Change) error {
	j, err := m.job(c)
	if err != nil {
		return err
	}
	delete(m.tables, j.From)
	if j.Now != nil {
		m.tables[j.To] = found{definition: j.Now, filled: true}
	}
	return nil
}

func (m model) Name(n schema.Name) string { return m.keys.Table(n) }
