package status

import (
	"context"

	"github.com/redoline/redoline/internal/kafka"
)

// A Follower tells of one sink's tables, and each time reads only what Kafka has gained.
// It asks no consumer group, so it knows no lag. It serves one goroutine.
type Follower struct{ view *view }

// Follow returns a Follower of the Pipeline's sink, which must be closed.
func (p Pipeline) Follow() Follower { return Follower{newView(p)} }

// Close ends its connections.
func (f Follower) Close() { f.view.close() }

// Tables returns the tables as they are now, oldest first.
func (f Follower) Tables(ctx context.Context) ([]*Table, error) {
	if err := f.view.catchUp(ctx); err != nil {
		return nil, kafka.Advise(err)
	}
	tables, _ := f.view.fold.tablesOf(f.view.pipeline.Sink)
	return tables, nil
}

// Ignored returns the statements on a table that an operator has had the sink ignore.
func (f Follower) Ignored(ctx context.Context, id int64) ([]string, error) {
	if err := f.view.catchUp(ctx); err != nil {
		return nil, kafka.Advise(err)
	}
	return f.view.fold.ignored[sinkTable{f.view.pipeline.Sink, id}], nil
}
