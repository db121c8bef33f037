package sqltarget

import (
	"errors"

	"github.com/redoline/redoline/sink"
)

// Blame turns an error that concerns the ith batch of a Write into a refusal that names it. An outage stays as it is.
func Blame(d Dialect, i int, err error) error {
	err = refusal(d, err)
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

// refusal turns an error of the driver that concerns one table into a *sink.Refusal.
func refusal(d Dialect, err error) error {
	if _, ours := errors.AsType[*sink.Refusal](err); err == nil || ours {
		return err
	}
	if r := d.Refusal(err); r != nil {
		return r
	}
	return err
}
