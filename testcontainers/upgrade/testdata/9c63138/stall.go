// This file is added to a release's cmd/redoline. It has the source wait for ever
// before a marked row, as if the database were slow, so that the test can stop
// it at an exact place. It changes nothing of what is stored.

package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func init() {
	for scheme, kind := range sourceKinds {
		open := kind.open
		kind.open = func(s *settings) (source.Reader, source.Scanner, error) {
			reader, scanner, err := open(s)
			return stallingReader{reader}, scanner, err
		}
		sourceKinds[scheme] = kind
	}
}

type stallingReader struct{ source.Reader }

func (r stallingReader) Rewind(ctx context.Context, position json.RawMessage, to source.SCN) (json.RawMessage, error) {
	return r.Reader.(source.Rewinder).Rewind(ctx, position, to)
}

func (r stallingReader) Read(ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	return r.Reader.Read(ctx, position, tables, func(tx source.Transaction) error {
		changes := tx.Changes
		if changes == nil {
			return publish(tx)
		}
		mark := schema.Text("stall")
		if tx.Again {
			mark = schema.Text("stall in a rewind")
		}
		tx.Changes = func(yield func(source.Change, error) bool) {
			for change, err := range changes {
				if slices.Contains(change.Row.After, mark) {
					slog.Info("the reader has stalled")
					<-ctx.Done()
					err = ctx.Err()
				}
				if !yield(change, err) {
					return
				}
			}
		}
		return publish(tx)
	})
}
