package sink

import (
	"context"
	"errors"
	"fmt"
)

// An ownership says which sink writes a table of the target.
type ownership struct {
	// Sink is that one's Owner, and empty once it has given the table up.
	Sink string `json:"sink,omitempty"`
	// Shared says that it lets others write the table too.
	Shared bool `json:"shared,omitempty"`
	// Generation decides between records in different places. The highest holds.
	Generation int64 `json:"generation"`

	// place is where that sink keeps its progress, if not where this one does.
	place string
}

// String describes the sink for an operator.
func (o ownership) String() string {
	if o.place == "" {
		return o.Sink
	}
	return o.Sink + ", whose progress is in " + o.place
}

// An ownerRegister is the register of a target's tables, which go by Target.Name, as one sink uses it.
type ownerRegister struct {
	*register[ownership]
	sink string
	// elsewhere holds the records of the target's other places, if it has any.
	elsewhere map[string][]ownership
}

func (o *ownerRegister) refresh(ctx context.Context) error {
	if err := o.register.refresh(ctx); err != nil {
		return err
	}
	loadElsewhere := o.store.Traits().LoadElsewhere
	if loadElsewhere == nil {
		return nil
	}
	places, err := loadElsewhere(ctx)
	if err != nil {
		return fmt.Errorf("look for other sinks in the target: %w", err)
	}
	o.elsewhere = map[string][]ownership{}
	for place, states := range places {
		entries, err := readEntries[ownership](states)
		if err != nil {
			return err
		}
		for name, e := range entries {
			e.Value.place = place
			o.elsewhere[name] = append(o.elsewhere[name], e.Value)
		}
	}
	return nil
}

// of returns the record that holds for a table. Of two sinks that have taken it at once, each sees the other's.
func (o *ownerRegister) of(table string) ownership {
	holds := o.get(table)
	for _, other := range o.elsewhere[table] {
		if other.Generation > holds.Generation || other.Generation == holds.Generation && other.Sink != "" {
			holds = other
		}
	}
	return holds
}

func (o *ownerRegister) isOurs(record ownership) bool {
	return record.Sink == o.sink && record.place == ""
}

// bars reports whether a record keeps this sink from the table.
func (o *ownerRegister) bars(record ownership, shared bool) bool {
	return record.Sink != "" && !o.isOurs(record) && (!record.Shared || !shared)
}

// acquire makes a table this sink's, or else returns the record that bars it. With force none does.
func (o *ownerRegister) acquire(ctx context.Context, table string, shared, force bool) (*ownership, error) {
	for fresh := false; ; fresh = true {
		record := o.of(table)
		barred := o.bars(record, shared)
		var err error
		switch {
		case !barred && record.Sink != "" && record.Shared == shared:
			return nil, nil
		case barred && !fresh:
			err = ErrFenced
		case barred && !force:
			return &record, nil
		default:
			err = o.set(ctx, table, ownership{Sink: o.sink, Shared: shared, Generation: record.Generation + 1})
		}
		if !errors.Is(err, ErrFenced) {
			return nil, err
		}
		if err := o.refresh(ctx); err != nil {
			return nil, err
		}
	}
}

// releaseAllBut gives up this sink's other tables.
func (o *ownerRegister) releaseAllBut(ctx context.Context, kept map[string]bool) error {
	for table, e := range o.entries {
		if !o.isOurs(e.Value) || kept[table] {
			continue
		}
		err := o.set(ctx, table, ownership{Generation: e.Value.Generation})
		if err != nil && !errors.Is(err, ErrFenced) {
			return err
		}
	}
	return nil
}
