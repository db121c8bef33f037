// Package control sends operators' requests and orders.
package control

import (
	"context"

	"github.com/redoline/redoline/ops"
)

// These move here from package ops as soon as its callers use these names.
type (
	Answer  = ops.Answer
	Order   = ops.Order
	Receipt = ops.Receipt
	Request = ops.Request
)

// Send asks a sink to pause or resume tables.
func Send(ctx context.Context, p ops.Pipeline, r Request) ([]Answer, error) { return p.Send(ctx, r) }

// SendOrder gives the source an order.
func SendOrder(ctx context.Context, p ops.Pipeline, o Order) (*Receipt, error) {
	return p.Order(ctx, o)
}

// Resume ends the pauses that a request to pause has begun.
func Resume(ctx context.Context, p ops.Pipeline, paused []Answer, by string) ([]Answer, error) {
	return p.Resume(ctx, paused, by)
}
