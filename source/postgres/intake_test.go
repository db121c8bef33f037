package postgres

import (
	"fmt"
	"testing"
)

func TestOnlyAStreamThatStaysBusyIsReadInLumps(t *testing.T) {
	var in intake
	var changes []string
	for tick, frames := range []int{5000, 60, 200, 200, 200, 200, 200, 60, 60} {
		in.frames = frames
		if bytes, changed := in.tick(); changed {
			changes = append(changes, fmt.Sprint(tick, ":", bytes))
		}
	}
	if got, want := fmt.Sprint(changes), fmt.Sprintf("[5:%d 7:1]", lumpBytes); got != want {
		t.Errorf("the ticks have changed the low-water mark as %s, want %s", got, want)
	}
}
