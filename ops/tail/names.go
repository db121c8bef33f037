// Package tail prints the rows and DDL events that Kafka holds.
package tail

import (
	"context"
	"io"

	"github.com/redoline/redoline/ops"
)

// Options choose what Write writes.
type Options = ops.TailOptions

// Write writes one JSON object a line.
func Write(ctx context.Context, p ops.Pipeline, w io.Writer, o Options) error {
	return p.Tail(ctx, w, o)
}
