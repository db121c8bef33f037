package publish

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/internal/stages"
	"github.com/redoline/redoline/source/internal/chain"
	"github.com/redoline/redoline/source/internal/life"
)

// A committer writes one batch after another, each in a Kafka transaction with its checkpoint.
type committer struct {
	config    Config
	writer    *kafka.Writer
	topics    *Topics
	ddlSchema int

	// These are as of the last commit.
	ends     kafka.Ends
	chain    chain.Chain
	forecast forecast
}

// A conclusion is the records that cite a batch's rows: its DDL events and its checkpoint.
type conclusion struct {
	records []*kgo.Record
	// moved and chain are what to go on with, once those are committed.
	moved kafka.Ends
	chain chain.Chain
}

// commit writes one Kafka transaction. After an error it is left open, for the
// next holder of the transactional id to settle.
func (c *committer) commit(ctx context.Context, b Batch) error {
	stages.SourceQueue.ObserveSince(b.queued)
	defer stages.SourcePublish.ObserveSince(time.Now())
	defer retry.Note(ctx, publishing, nil)
	stopTimer := noteDelay(ctx)
	defer stopTimer()

	rows := b.rows()
	runs := runsOf(rows)
	var end conclusion
	var err error
	if moves, known := c.forecast.moves(c.ends, runs); known && len(rows) == len(b.Items) {
		end, err = c.writeAtOnce(ctx, b, rows, runs, moves)
	} else {
		end, err = c.writeInTurn(ctx, b, rows)
	}
	if err != nil {
		return err
	}
	c.forecast.learn(runs)
	recycle(rows)
	maps.Copy(c.ends, end.moved)
	if !c.config.WholeCheckpoints {
		c.chain = end.chain
	}
	retry.Note(ctx, Task, nil)
	if b.Checkpoint.Stored != nil {
		b.Checkpoint.Stored()
	}
	return nil
}

// writeInTurn writes the rows, and then the events and the checkpoint that cite their offsets.
func (c *committer) writeInTurn(ctx context.Context, b Batch, rows []*kgo.Record) (conclusion, error) {
	if err := c.topics.checkFirstUse(ctx, b.Items); err != nil {
		return conclusion{}, err
	}
	if err := c.writer.Begin(ctx, rows); err != nil {
		return conclusion{}, err
	}
	moves := kafka.NewMoves(c.ends)
	events, err := c.eventRecords(b.Items, moves)
	if err != nil {
		return conclusion{}, retry.Permanent(err)
	}
	end, err := c.conclude(events, b.Checkpoint, moves)
	if err != nil {
		return conclusion{}, err
	}
	return end, c.writer.Commit(ctx, end.records)
}

// writeAtOnce sends rows together with a checkpoint that cites the moves of the forecast. It commits only if those have come true.
func (c *committer) writeAtOnce(
	ctx context.Context, b Batch, rows []*kgo.Record, runs map[kafka.Partition]*run, moves kafka.Moves,
) (conclusion, error) {
	end, err := c.conclude(nil, b.Checkpoint, moves)
	if err != nil {
		return conclusion{}, err
	}
	if err := c.writer.Begin(ctx, rows, end.records...); err != nil {
		return conclusion{}, err
	}
	if c.forecast.cameTrue(runs) {
		return end, c.writer.Commit(ctx, nil)
	}

	// Only these offsets can show that a topic has lost rows, as a second try gets higher ones.
	if _, err := c.eventRecords(b.Items, kafka.NewMoves(c.ends)); err != nil {
		return conclusion{}, retry.Permanent(err)
	}
	c.config.Log.Info("a table's topic has got a record from elsewhere; checkpoints now wait for their rows' offsets")
	if err := c.writer.Abort(ctx); err != nil {
		return conclusion{}, err
	}
	return c.writeInTurn(ctx, b, rows)
}

// conclude adds a checkpoint's record to those of some events. Its error is permanent.
func (c *committer) conclude(events []*kgo.Record, pending Checkpoint, moves kafka.Moves) (conclusion, error) {
	draft := chain.Draft{Checkpoint: pending.Checkpoint, Moved: moves.To, ReaderPosition: pending.ReaderPosition}
	draft.Time = time.Now().UTC()
	draft.Ends = c.ends
	longer, checkpoint, err := c.chain.Append(c.config.Prefix, draft)
	return conclusion{records: append(events, checkpoint), moved: moves.To, chain: longer}, retry.Permanent(err)
}

// eventRecords moves the ends past the written rows, and has each event cite the rows before it.
func (c *committer) eventRecords(items []Item, moves kafka.Moves) ([]*kgo.Record, error) {
	var records []*kgo.Record
	for _, item := range items {
		if row := item.Row; row != nil {
			if !moves.Advance(row) {
				return nil, fmt.Errorf("%w; start afresh under another REDOLINE_PREFIX", errRowsLost(moves.To, kafka.PartitionOf(row)))
			}
			continue
		}
		e := item.DDL
		e.Offsets = moves.Cite(e.Topic)
		for i, rows := range e.Depends {
			e.Depends[i].Offsets = moves.Cite(rows.Topic)
		}
		record, err := e.Record(c.config.Prefix, c.ddlSchema)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func errRowsLost(ends kafka.Ends, p kafka.Partition) error {
	return fmt.Errorf("topic %s had rows up to offset %d of partition %d, but %w", p.Topic, ends.Of(p)-1, p.Index, life.ErrTopicLost)
}
