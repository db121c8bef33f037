package sqltarget

import (
	"errors"

	"github.com/redoline/redoline/sink"
)

// ofBatch notes in a refusal which batch it is for.
func ofBatch(i int, err error) error {
	if unfit, ok := errors.AsType[sink.Unfit](err); ok {
		unfit.Batch = i
		return unfit
	}
	if r, ok := errors.AsType[*sink.Refusal](err); ok {
		placed := *r
		placed.Batch = i
		return &placed
	}
	return err
}
