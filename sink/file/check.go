package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

func newCheck(address string) (sink.Check, error) {
	o, err := parse(address)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, area report.Area, _ []schema.Name) {
		if err := o.inspect(ctx); err != nil {
			area.Add(report.Failed, "folder", err.Error())
			return
		}
		if err := report.Writable(o.dir); err != nil {
			area.Add(report.Failed, "folder", err.Error()+"; check REDOLINE_SINK")
			return
		}
		area.Add(report.OK, "folder", o.dir+" can be written")
	}, nil
}

// inspect fails if a sink could not go on with what the folder holds. It changes nothing.
func (o options) inspect(ctx context.Context) error {
	_, err := os.Stat(o.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	db, err := o.connect()
	if err == nil {
		defer db.Close()
		_, err = o.checkLedger(ctx, db)
	}
	if err != nil {
		return fmt.Errorf("open the folder %s: %w", o.dir, err)
	}
	return nil
}
