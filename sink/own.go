package sink

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/catalogimage"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink/internal/phase"
)

// ownTopics follows those of Redoline's own topics that every task reads.
type ownTopics struct {
	cluster  kafka.Cluster
	prefix   event.Prefix
	reader   *kafka.Reader
	visitors map[string]kafka.Visitor
	// rulesHide is set if the sink's rules hide columns or rows.
	rulesHide bool
}

func openOwnTopics(c Config) (*ownTopics, error) {
	reader, err := c.cluster().NewReader()
	if err != nil {
		return nil, err
	}
	return &ownTopics{
		cluster: c.cluster(), prefix: c.Prefix, reader: reader, visitors: map[string]kafka.Visitor{}, rulesHide: c.Rules.Hides(),
	}, nil
}

func (o *ownTopics) close() { o.reader.Close() }

// client serves any request but a poll.
func (o *ownTopics) client() *kgo.Client { return o.reader.Client() }

// readHistory starts to follow the DDL and control topics, and reads what they hold.
// Of the events before those that the tables' states are at, it may leave some out.
func (o *ownTopics) readHistory(ctx context.Context, tables *phase.Tables, visitDDL, visitControl kafka.Visitor) error {
	if err := kafka.EnsureOwnTopics(ctx, o.client(), o.prefix); err != nil {
		return err
	}
	image, err := o.imageFor(ctx, tables)
	if err != nil {
		return err
	}
	for _, e := range image.Events {
		if err := visitDDL(e.Record); err != nil {
			return err
		}
	}
	o.follow(o.prefix.DDL(), image.Next(), visitDDL)
	o.follow(o.prefix.Control(), 0, visitControl)
	for _, topic := range []string{o.prefix.DDL(), o.prefix.Control()} {
		end, err := o.cluster.End(ctx, topic)
		if err != nil {
			return err
		}
		if err := o.catchUp(ctx, topic, end); err != nil {
			return err
		}
	}
	return nil
}

// imageFor returns as much of the catalog's image as lacks nothing that the tables need.
func (o *ownTopics) imageFor(ctx context.Context, tables *phase.Tables) (catalogimage.Image, error) {
	image, err := catalogimage.Load(ctx, o.cluster, o.prefix)
	if err != nil || image.OmitsColumns && o.rulesHide { // what they have hidden once stays hidden in other tables
		return catalogimage.Image{}, err
	}
	return image.For(func(id int64) int64 { return tables.Get(id).Version() }), nil
}

// follow has a topic's records visited from an offset on, by each later poll and catchUp.
func (o *ownTopics) follow(topic string, from int64, visit kafka.Visitor) {
	o.visitors[topic] = visit
	o.reader.Add(kafka.From(topic, from))
}

func (o *ownTopics) visit(r *kgo.Record) error { return o.visitors[r.Topic](r) }

// poll visits the records that have arrived, and waits for none.
func (o *ownTopics) poll() error { return o.reader.PollNow(o.visit) }

// catchUp visits records until a topic has been read up to an offset.
func (o *ownTopics) catchUp(ctx context.Context, topic string, end int64) error {
	return o.reader.CatchUp(ctx, topic, end, o.visit)
}

// next returns the offset that follows all that has been read of a topic.
func (o *ownTopics) next(topic string) int64 { return o.reader.Next(topic) }
