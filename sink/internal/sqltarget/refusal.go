package sqltarget

import (
	"errors"

	"github.com/redoline/redoline/sink"
)

// The refusals of a change whose row cannot be found. Their code is that of
// ORA-01403, by which GoldenGate's REPERROR knows them on every database.
var (
	ErrNoRow error = &sink.Refusal{Code: "1403", Reason: "the target lacks that row, and the change has only some of its values; " +
		"run redoline verify --repair, or insert the row by hand"}

	ErrNoMatch error = &sink.Refusal{Code: "1403", Reason: "the table has no key, and the target has no row with the old values, " +
		"or several that differ where the source logged nothing; " +
		"run redoline verify --repair, or make the change by hand, and skip the row"}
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
