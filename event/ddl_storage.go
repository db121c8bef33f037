package event

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

// headerStorage holds, as JSON, the part of the source's own definition that
// ddl.avsc lacks. Only the source needs it, so it can grow while the record's
// value stays as every consumer knows it.
const headerStorage = "redoline.storage"

type storageHeader struct {
	schema.Details
	// Deferrable holds places in Storage.Constraints.
	Deferrable []int `json:"deferrable,omitempty"`
}

// storageHeaders returns the header of an event that needs one.
func (d *DDL) storageHeaders() ([]kgo.RecordHeader, error) {
	t := cmp.Or(d.Whole, d.After)
	if t == nil {
		return nil, nil
	}
	h := storageHeader{Details: t.Storage.Details}
	for i, c := range t.Storage.Constraints {
		if c.Deferrable {
			h.Deferrable = append(h.Deferrable, i)
		}
	}
	if reflect.ValueOf(h).IsZero() {
		return nil, nil
	}
	value, err := json.Marshal(h)
	return []kgo.RecordHeader{{Key: headerStorage, Value: value}}, err
}

// readStorageHeader completes the source's own definition, if the record has that header.
func (d *DDL) readStorageHeader(headers []kgo.RecordHeader) error {
	t := cmp.Or(d.Whole, d.After)
	at := slices.IndexFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == headerStorage })
	if t == nil || at < 0 {
		return nil
	}
	var h storageHeader
	if err := json.Unmarshal(headers[at].Value, &h); err != nil {
		return fmt.Errorf("header %s: %w", headerStorage, err)
	}
	t.Storage.Details = h.Details
	if d.After != nil {
		d.After.Storage.Details = h.Details // a sink has a use for some of them
	}
	for i := range t.Storage.Constraints {
		t.Storage.Constraints[i].Deferrable = slices.Contains(h.Deferrable, i)
	}
	return nil
}
