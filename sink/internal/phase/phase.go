// Package phase decides what a sink does with a table. It does no I/O.
//
// Decide takes a table in its Phase, an Input and the sink's Config, and
// returns a Decision: the next Step, and what follows from its result. The
// sink task takes those steps in its target, and explain in a model of one.
// A table changes in no other way.
package phase

// A Phase is where a table is in its life in a sink.
type Phase int

// The phases.
const (
	// Absent is a table that the target has yet to get.
	Absent Phase = iota
	// Unmapped is one that no MAP listed, so that its rows have been passed over.
	Unmapped
	// Awaiting needs a snapshot that has not begun. Its rows are passed over until then.
	Awaiting
	// Filling has joined a snapshot that has not ended. The target lacks rows, and values in new columns.
	Filling
	// Streaming has all its rows in the target, and follows their changes.
	Streaming
	// Dropped is gone from the source. If that restores it, it goes on in the phase that it had.
	Dropped
	// Detached is no longer replicated, and never will be again.
	Detached
	// Paused waits for an operator. Its rows and events stay on Kafka.
	Paused

	phaseCount
)

func (p Phase) String() string {
	return [phaseCount]string{"absent", "unmapped", "awaiting", "filling", "streaming", "dropped", "detached", "paused"}[p]
}
