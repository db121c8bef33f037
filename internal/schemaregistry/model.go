package schemaregistry

import (
	"context"
	"encoding/json"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A Model chooses fields as a Client does, over subjects that exist only in memory. Its schemas have no ids.
type Model struct {
	options  Options
	subjects map[string]subjectHistory
}

// NewModel returns one whose subjects hold what the DDL events of a history tell of.
func NewModel(o Options, history []*event.DDL) *Model {
	m := &Model{options: o, subjects: map[string]subjectHistory{}}
	learn := func(subject string, fields []event.Field) {
		for _, f := range fields {
			m.past(subject).add([]avroField{avroFieldOf(f)})
		}
	}
	for _, d := range history {
		if e := d.Encoding; e != nil {
			learn(e.Topic+"-key", e.Key)
			learn(e.Topic+"-value", e.Value)
		}
	}
	return m
}

// Evolve is like a Client's.
func (m *Model) Evolve(ctx context.Context, t, before *schema.Table, was *event.Encoding) (*event.Encoding, error) {
	return evolve(ctx, m, m.options.Prefix, t, before, was)
}

// Holds is always true, as a Model loses no schema.
func (*Model) Holds(context.Context, *schema.Table, *event.Encoding) (bool, error) { return true, nil }

func (m *Model) past(subject string) subjectHistory {
	if m.options.KeepNames {
		return subjectHistory{} // no past constrains a name
	}
	if m.subjects[subject] == nil {
		m.subjects[subject] = subjectHistory{}
	}
	return m.subjects[subject]
}

func (m *Model) history(_ context.Context, subject string) (subjectHistory, error) {
	return m.past(subject), nil
}

func (m *Model) register(_ context.Context, subject string, record avroRecord) (int, error) {
	text, err := json.Marshal(record)
	if err != nil {
		return 0, err
	}
	m.past(subject).add(rowFields(string(text)))
	return 0, nil
}
