package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
	states := map[int64]string{}
	for id, data := range b.Tables {
		var s state
		if err := json.Unmarshal(data, &s); err != nil || s.Format != stateFormat {
			return fmt.Errorf("the bookmark's state of table %d is not in format %d; upgrade Redoline", id, stateFormat)
		} else if s.Stream != stream {
			return errors.New("the bookmark belongs to other topics than those under this prefix")
		}
		if s.Deviations != nil {
			s.Deviations.addAnyRow() // nothing proves that the table is as it was then
		}
		moved, err := json.Marshal(s)
		if err != nil {
			return err
		}
		states[id] = string(moved)
	}
	now, err := target.Load(ctx)
	if err != nil {
		return err
	}
	revisions := map[int64]int64{}
	for _, t := range now.Tables {
		revisions[t.ID] = t.Revision
		if states[t.ID] == "" { // it was yet to come
			unborn, _ := json.Marshal(state{Format: stateFormat, Stream: stream})
			states[t.ID] = string(unborn)
		}
	}
	for id, data := range states {
		if err := target.Alter(ctx, Change{}, TableState{ID: id, Revision: revisions[id] + 1, Data: data}); err != nil {
			return err
		}
	}

	var moves []Move
	for p, offset := range now.Offsets {
		moves = append(moves, Move{p, offset, b.Offsets[p.Topic][p.Index]})
	}
	for topic, offsets := range b.Offsets {
		for index, offset := range offsets {
			if _, stored := now.Offsets[Partition{topic, index}]; !stored {
				moves = append(moves, Move{Partition{topic, index}, 0, offset})
			}
		}
	}
	return target.Write(ctx, nil, slices.DeleteFunc(moves, func(m Move) bool { return m.From == m.To }))
}
