package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// NewModel returns the planner that reaches no target. It fails only if the address is malformed.
func NewModel(address string) (sink.Model, error) {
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

// Inspect returns the folder of an address, and an error if a sink could not
// go on with what it holds. It changes nothing.
func Inspect(ctx context.Context, address string) (folder string, err error) {
	o, err := parse(address)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(o.ledgerPath()); errors.Is(err, fs.ErrNotExist) {
		return o.dir, nil
	} else if err != nil {
		return o.dir, err
	}
	db, err := o.connect()
	if err == nil {
		defer db.Close()
		_, err = o.checkLedger(ctx, db)
	}
	if err != nil {
		err = fmt.Errorf("open the folder %s: %w", o.dir, err)
	}
	return o.dir, err
}
