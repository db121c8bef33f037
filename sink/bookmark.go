package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redoline/redoline/sink/internal/phase"
)

// A Bookmark is a sink's position: all that its target stores of its progress.
type Bookmark struct {
	// Tables holds each table's state by its id.
	Tables map[int64]json.RawMessage `json:"tables"`
	// Offsets holds the next offset of each topic's partitions.
	Offsets map[string]map[int32]int64 `json:"offsets"`
}

// ReadBookmark returns the position that a target holds.
func ReadBookmark(ctx context.Context, target Target) (Bookmark, error) {
	progress, err := target.Load(ctx)
	b := Bookmark{map[int64]json.RawMessage{}, map[string]map[int32]int64{}}
	for _, t := range progress.Tables {
		b.Tables[t.ID] = json.RawMessage(t.Data)
	}
	for p, offset := range progress.Offsets {
		if b.Offsets[p.Topic] == nil {
			b.Offsets[p.Topic] = map[int32]int64{}
		}
		b.Offsets[p.Topic][p.Index] = offset
	}
	return b, err
}

// Set moves a target's progress to the bookmark, and leaves its tables as they
// are. No task may be using it. After an error it can be called again. stream
// is that of the topics, which the bookmark must belong to.
func (b Bookmark) Set(ctx context.Context, target Target, stream string) error {
	states, err := b.states(stream)
	if err != nil {
		return err
	}
	now, err := target.Load(ctx)
	if err != nil {
		return err
	}
	revisions := map[int64]int64{}
	for _, t := range now.Tables {
		revisions[t.ID] = t.Revision
		if _, known := states[t.ID]; !known { // it was yet to come
			states[t.ID] = phase.Initial(stream)
		}
	}
	for id, s := range states {
		data, err := s.Encode()
		if err != nil {
			return err
		}
		if err := target.Alter(ctx, Change{}, TableState{ID: id, Revision: revisions[id] + 1, Data: data}); err != nil {
			return err
		}
	}
	return target.Write(ctx, nil, b.movesFrom(now.Offsets))
}

// states returns those to store, by the tables' ids.
func (b Bookmark) states(stream string) (map[int64]phase.State, error) {
	states := map[int64]phase.State{}
	for id, data := range b.Tables {
		s, err := phase.Decode(string(data))
		if err != nil {
			return nil, fmt.Errorf("the bookmark's state of table %d %w", id, err)
		}
		if s.Stream() != stream {
			return nil, errors.New("the bookmark belongs to other topics than those under this prefix")
		}
		states[id] = s.Rewound(time.Now())
	}
	return states, nil
}

// movesFrom returns the moves that take a target's offsets to the bookmark's.
func (b Bookmark) movesFrom(stored map[Partition]int64) []Move {
	var moves []Move
	for p, offset := range stored {
		moves = append(moves, Move{Partition: p, From: offset, To: b.Offsets[p.Topic][p.Index]})
	}
	for topic, offsets := range b.Offsets {
		for index, offset := range offsets {
			p := Partition{Topic: topic, Index: index}
			if _, known := stored[p]; !known {
				moves = append(moves, Move{Partition: p, To: offset})
			}
		}
	}
	return slices.DeleteFunc(moves, func(m Move) bool { return m.From == m.To })
}
