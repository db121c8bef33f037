package publish

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
)

// A run is the rows that a transaction has for one partition.
type run struct {
	last *kgo.Record
	rows int64
}

func runsOf(rows []*kgo.Record) map[kafka.Partition]*run {
	runs := map[kafka.Partition]*run{}
	for _, row := range rows {
		p := kafka.PartitionOf(row)
		r := runs[p]
		if r == nil {
			r = &run{}
			runs[p] = r
		}
		r.last = row
		r.rows++
	}
	return runs
}

// A forecast tells which offsets rows will get, so that their checkpoint can be sent with them. It is right
// as long as nothing goes to their partitions but those rows, and a marker after each transaction.
type forecast struct {
	// next holds the offset of the next row of each partition that has had one in this term.
	next map[kafka.Partition]int64
	// failed is set once it has been wrong. It then tells no more.
	failed bool
}

// moves returns how some runs will move the ends, if it can tell.
func (f *forecast) moves(from kafka.Ends, runs map[kafka.Partition]*run) (moves kafka.Moves, known bool) {
	moves = kafka.NewMoves(from)
	for p, r := range runs {
		first, known := f.next[p]
		if !known || f.failed {
			return moves, false
		}
		moves.Advance(&kgo.Record{Topic: p.Topic, Partition: p.Index, Offset: first + r.rows - 1})
	}
	return moves, true
}

// cameTrue reports whether it was right about runs that have been written.
func (f *forecast) cameTrue(runs map[kafka.Partition]*run) bool {
	for p, r := range runs {
		if r.last.Offset != f.next[p]+r.rows-1 {
			f.failed = true
			return false
		}
	}
	return true
}

// learn takes runs that have been committed.
func (f *forecast) learn(runs map[kafka.Partition]*run) {
	for p, r := range runs {
		marker := r.last.Offset + 1
		f.next[p] = marker + 1
	}
}
