package check

import (
	"context"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/file"
)

// File returns the check of a folder of change logs.
func File(address string) (Target, error) {
	_, err := file.NewModel(address)
	return func(ctx context.Context, area report.Area, _ []schema.Name) {
		dir, err := file.Inspect(ctx, address)
		if err != nil {
			area.Add(report.Failed, "folder", err.Error())
		} else if err := writable(dir); err != nil {
			area.Add(report.Failed, "folder", err.Error()+"; check REDOLINE_SINK")
		} else {
			area.Add(report.OK, "folder", dir+" can be written")
		}
	}, err
}
