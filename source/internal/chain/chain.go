// Package chain writes checkpoints as images and deltas, which an event.CheckpointReader puts together again.
//
// A checkpoint grows with the number of tables, while little of it changes from one
// to the next. So a large one is written whole only now and then, as an image. The
// deltas that follow it each hold what has changed since the record before.
package chain

import (
	"encoding/json"
	"maps"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// smallCheckpoint is the size up to which checkpoints are all written whole.
const smallCheckpoint = 4 << 10

// A Trimmer is a position with a large part that seldom changes.
type Trimmer interface {
	// Trim returns an earlier position and itself, without members that are the same in both.
	Trim(earlier any) (was, is any)
}

// A Draft is a checkpoint that is yet to be written. What it refers to must never change, except Ends.
type Draft struct {
	// Checkpoint has the Ends of the one before it, and Moved those of the topics that have had rows since.
	event.Checkpoint
	Moved map[string][]int64
	// ReaderPosition takes the place of the Position.
	ReaderPosition any
}

// A Chain is the last image that a writer has committed, with the deltas since. The zero one has its next record be an image.
type Chain struct {
	image        *kgo.Record
	steps, bytes int
	// position is the last checkpoint's, and rest the JSON of all else but its ends.
	position any
	rest     json.RawMessage
}

// EndsInDelta reports whether its last record is one.
func (ch Chain) EndsInDelta() bool { return ch.steps > 0 }

// Append returns the record of a checkpoint, and the Chain to go on with once that is committed.
//
// An image is due when the deltas have grown as large as the last. That bounds both
// the share of the images in what is written, and what a reader needs for the newest checkpoint.
func (ch Chain) Append(p event.Prefix, d Draft) (Chain, *kgo.Record, error) {
	if ch.image == nil || ch.bytes >= len(ch.image.Value) {
		return begin(p, d)
	}
	rest, err := d.rest()
	if err != nil {
		return ch, nil, err
	}
	patch, err := ch.patchTo(d, rest)
	if err != nil {
		return ch, nil, err
	}
	record, err := event.Delta{Image: ch.image.Offset, Step: ch.steps + 1, Patch: patch}.Record(p)
	if err != nil {
		return ch, nil, err
	}
	ch.steps++
	ch.bytes += len(record.Value)
	ch.position, ch.rest = d.ReaderPosition, rest
	return ch, record, nil
}

func begin(p event.Prefix, d Draft) (ch Chain, image *kgo.Record, err error) {
	c := d.Checkpoint
	c.Position, err = json.Marshal(d.ReaderPosition)
	if err != nil {
		return ch, nil, err
	}
	c.Ends = make(map[string][]int64, len(d.Ends))
	maps.Copy(c.Ends, d.Ends)
	maps.Copy(c.Ends, d.Moved)
	image, err = c.Record(p)
	if err != nil || len(image.Value) <= smallCheckpoint {
		return ch, image, err
	}
	rest, err := d.rest()
	return Chain{image: image, position: d.ReaderPosition, rest: rest}, image, err
}

func (d Draft) rest() (json.RawMessage, error) {
	c := d.Checkpoint
	c.Position, c.Ends = nil, nil
	return json.Marshal(&c)
}

func (ch Chain) patchTo(d Draft, rest json.RawMessage) (members, error) {
	patch, err := changedMembers(ch.rest, rest)
	if err != nil {
		return nil, err
	}
	position, err := positionPatch(ch.position, d.ReaderPosition)
	if err != nil {
		return nil, err
	}
	if position != nil {
		patch["position"] = position
	}
	if len(d.Moved) > 0 {
		patch["ends"], err = json.Marshal(d.Moved)
	}
	return patch, err
}

func positionPatch(was, is any) (json.RawMessage, error) {
	if trimmer, ok := is.(Trimmer); ok {
		was, is = trimmer.Trim(was)
	}
	before, err := json.Marshal(was)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(is)
	if err != nil {
		return nil, err
	}
	return mergePatch(before, after)
}
