package postgres

const (
	// A stream is busy once it has had busyFrames in each of busyTicks in a row: some 6,000 changes a second.
	busyFrames, busyTicks = 175, 4
	// lumpBytes is how much of a busy stream is let gather, up to the next tick at most.
	lumpBytes = 32 << 10
)

// An intake tells how much of the stream to wait for. The server sends each
// message by itself, and to be woken for one costs more than to publish it.
type intake struct {
	// frames counts those since the last tick, and busy the ticks in a row that have had many.
	frames, busy int
}

// tick returns the bytes to wait for from now on, if that changes.
func (in *intake) tick() (bytes int, changed bool) {
	wasBusy := in.busy >= busyTicks
	in.busy++
	if in.frames < busyFrames {
		in.busy = 0
	}
	in.frames = 0
	if in.busy >= busyTicks {
		return lumpBytes, !wasBusy
	}
	return 1, wasBusy
}
