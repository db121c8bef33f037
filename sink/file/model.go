package file

import (
	"context"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

func newModel(address string) (sink.Model, error) {
	_, err := parse(address)
	return model{}, err
}

// A model needs no memory, as a change names all that its note tells.
type model struct{}

func (model) Traits() sink.Traits { return sink.Traits{Log: true} }

func (model) Name(n schema.Name) string { return folderOf(n) }

func (model) Plan(_ context.Context, c sink.Change) ([]string, error) {
	var was *shape
	if c.Before != nil {
		was = &shape{Table: c.Before}
	}
	if was != nil && c.Index != nil && len(c.Index.Columns) == 0 {
		was.Indexes = []index{{Name: c.Index.Name}}
	}
	s, err := stepOf(c, "", was, nil)
	return s.plan, err
}

func (m model) Assume(c sink.Change) error {
	_, err := m.Plan(context.Background(), c)
	return err
}
