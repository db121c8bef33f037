package catalogimage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// Save stores an image as the prefix's newest.
func Save(ctx context.Context, c kafka.Cluster, p event.Prefix, im Image) error {
	data, err := im.encode()
	if err != nil {
		return err
	}
	return c.WriteParts(ctx, c.CatalogTopic(p), data)
}

// Load returns the newest image of the DDL topic, or the zero one.
func Load(ctx context.Context, c kafka.Cluster, p event.Prefix) (Image, error) {
	all, err := c.HistoryRange(ctx, p)
	if err != nil {
		return Image{}, err
	}
	return loadOrWarn(ctx, c, p, all.End), ctx.Err()
}

// Read is Load, and adds the events that have been committed since.
func Read(ctx context.Context, c kafka.Cluster, p event.Prefix) (Image, error) {
	rest, err := c.HistoryRange(ctx, p)
	if err != nil {
		return Image{}, err
	}
	im := loadOrWarn(ctx, c, p, rest.End)
	rest.From = im.Next()
	err = c.Read(ctx, im.add, rest)
	return im, err
}

func (im *Image) add(r *kgo.Record) error {
	e, err := kafka.DecodeDDL(r)
	if err != nil {
		return err
	}
	im.Events = append(im.Events, Event{e, r})
	return nil
}

// loadOrWarn takes the offset at which the DDL topic ends.
func loadOrWarn(ctx context.Context, c kafka.Cluster, p event.Prefix, end int64) Image {
	if end <= MinSaving {
		return Image{}
	}
	im, err := load(ctx, c, p)
	if err == nil {
		return im
	}
	if ctx.Err() == nil {
		log := cmp.Or(c.Log, slog.Default())
		log.Warn("the image of the catalog is of no use, so the whole DDL history is read", "topic", c.CatalogTopic(p).Name, "error", err)
	}
	return Image{}
}

var errOtherTopics = errors.New("it is of other events than the DDL topic has")

func load(ctx context.Context, c kafka.Cluster, p event.Prefix) (Image, error) {
	data, err := c.ReadParts(ctx, c.CatalogTopic(p).Name)
	if err != nil || len(data) == 0 {
		return Image{}, err
	}
	im, err := decode(p, data)
	if err != nil || len(im.Events) == 0 {
		return Image{}, err
	}

	// The last event names its stream and version, so the topic that has it at that offset has the others too.
	last := im.Events[len(im.Events)-1].Record
	end, err := c.End(ctx, p.DDL()) // the image may be newer than the caller's look
	if err != nil {
		return Image{}, err
	}
	if last.Offset >= end {
		return Image{}, errOtherTopics
	}
	original, err := c.RecordAt(ctx, p.DDL(), last.Offset)
	if err != nil {
		return Image{}, err
	}
	if original == nil || !bytes.Equal(original.Value, last.Value) {
		return Image{}, errOtherTopics
	}
	return im, nil
}
