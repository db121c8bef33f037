package oracle

import (
	"context"
	"database/sql/driver"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

func init() { sink.Register(Driver(ora.Connector)) }

// A Dialer returns the way to a URL's database, and the pluggable database that the URL names.
type Dialer func(url string) (connector driver.Connector, pdb string, err error)

// Driver returns the driver of oracle:// URLs. Tests give it the way to a simulator.
func Driver(dial Dialer) sink.Driver {
	return sink.Driver{Schemes: []string{"oracle"}, Open: dial.open, Model: newModel, Check: dial.newCheck}
}

// An address is a URL that has been read.
type address struct {
	connector     driver.Connector
	pdb           string
	firesTriggers bool
}

func (dial Dialer) parse(url string) (address, error) {
	url, fire, err := sink.CutTriggers(url)
	if err != nil {
		return address{}, usage.Wrap(err)
	}
	connector, pdb, err := dial(url)
	return address{connector, pdb, fire}, usage.Wrap(err)
}

func (dial Dialer) open(ctx context.Context, url, owner string) (sink.Target, error) {
	a, err := dial.parse(url)
	if err != nil {
		return nil, err
	}
	return open(ctx, ora.InContainer(a.connector, a.pdb), owner, a.firesTriggers)
}

func (dial Dialer) newCheck(url string) (sink.Check, error) {
	a, err := dial.parse(url)
	return a.check, err
}

// newModel returns the planner that reaches no target.
func newModel(string) (sink.Model, error) {
	return sqltarget.NewModel(modelDialect{&dialect{types: map[string]schema.Type{}}}), nil
}

// A modelDialect has no catalog to meet types in, so it notes those that it spells.
type modelDialect struct{ *dialect }

func (d modelDialect) Type(t schema.Type) string {
	spelled := d.dialect.Type(t)
	d.types[spelled] = stored(t)
	return spelled
}
