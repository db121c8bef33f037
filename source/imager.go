package source

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/catalogimage"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/publish"
)

// An imager saves images of the catalog, in the background. It makes them from what the
// DDL topic has committed, so it needs no fence: those of a former task are right too.
type imager struct {
	cluster kafka.Cluster
	prefix  event.Prefix
	log     *slog.Logger

	// published is the version of the last event that has been queued for Kafka.
	published atomic.Int64
	// due is the version from which it is worth looking at the history again.
	due int64
}

func newImager(c Config, version int64) *imager {
	m := &imager{cluster: c.cluster(), prefix: c.Prefix, log: c.Log, due: catalogimage.MinSaving}
	m.published.Store(version)
	return m
}

// watch returns a send that also notes how far the events have come.
func (m *imager) watch(send func(context.Context, publish.Batch) error) func(context.Context, publish.Batch) error {
	return func(ctx context.Context, b publish.Batch) error {
		m.published.Store(b.Checkpoint.Version)
		return send(ctx, b)
	}
}

// run saves images until ctx ends.
func (m *imager) run(ctx context.Context, interval time.Duration) {
	for retry.Sleep(ctx, interval) == nil {
		m.saveIfDue(ctx)
	}
}

func (m *imager) saveIfDue(ctx context.Context) {
	if m.published.Load() < m.due {
		return
	}
	const patience = 5 * time.Minute
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	read, err := catalogimage.Read(limited, m.cluster, m.prefix)
	if err != nil || len(read.Events) == 0 { // publishing meets the same trouble, and tells of it
		return
	}
	superseded, omitsColumns := catalog.Superseded(read.History())
	image := read.Without(superseded)
	image.OmitsColumns = image.OmitsColumns || omitsColumns

	// The larger an image is, the more events must pay for it.
	worth := max(catalogimage.MinSaving, len(image.Events)/4)
	if len(superseded) >= worth {
		err = catalogimage.Save(limited, m.cluster, m.prefix, image)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		m.log.Warn("no image of the catalog could be saved, so starts take longer", "error", err)
		worth = max(worth, len(read.Events)/4)
	}
	m.due = read.Events[len(read.Events)-1].Version + int64(worth)
}
