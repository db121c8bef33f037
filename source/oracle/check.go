package oracle

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

// A replayChecker is the source.Checker of a replay.
type replayChecker struct {
	reader logminer.Replay
	task   source.Config
}

// Check replays the files into nothing. It returns the tables as they are at the end.
func (r replayChecker) Check(ctx context.Context, to *report.Report) []*schema.Table {
	area := to.Area("source")
	r.task.Log = slog.New(slog.DiscardHandler)
	r.reader.Log = r.task.Log
	r.reader.SpillDir = os.TempDir()
	rehearsal, err := source.Rehearse(ctx, r.task, nil, &r.reader)
	switch {
	case err != nil && ctx.Err() != nil:
		area.Add(report.Warning, "replay", "the files were not read to the end: "+context.Cause(ctx).Error())
	case err != nil:
		area.Add(report.Failed, "replay", err.Error())
	default:
		area.Add(report.OK, "replay", r.reader.Path+" can be read to its end")
	}

	tables := map[int64]*schema.Table{}
	stopped := map[int64]bool{}
	for _, e := range rehearsal.Events {
		if e.Stopped != "" && !stopped[e.TableID] {
			cause, _, _ := strings.Cut(e.Stopped, " This source takes no snapshots")
			to.Area("tables").Add(report.Failed, e.Name.String(), strings.Replace(cause, e.Name.String()+" stopped", "it would stop", 1))
			stopped[e.TableID] = true
		}
		tables[e.TableID] = cmp.Or(e.Whole, e.After)
		if e.After == nil || e.Stopped != "" {
			delete(tables, e.TableID)
		}
	}
	if err == nil && len(rehearsal.Events) == 0 {
		area.Add(report.Warning, "replay", "it has no captured table; check the export, and REDOLINE_TABLES")
	}
	return slices.SortedFunc(maps.Values(tables), func(a, b *schema.Table) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
}
