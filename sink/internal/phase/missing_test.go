package phase

import "time"

// These are RowMissing's rows in TestEveryPhaseAgainstEveryInput.
func init() {
	transitions = append(transitions, []struct {
		name  string
		input func(*fixture) Input
		want  byPhase
	}{
		{"a row is missing", just(RowMissing{badRow}), byPhase{
			Absent: "store paused:row", Unmapped: "store paused:row", Awaiting: "store paused:row", Filling: "store paused:row",
			Streaming: "store paused:row", Dropped: "store paused:row", Detached: "store paused:row", Paused: "-",
		}},
		{"a row is missing during a repair", func(f *fixture) Input {
			f.table.stored.Repairing = f.table.Verified.Add(time.Second)
			return RowMissing{badRow}
		}, byPhase{
			Absent: "skip absent", Unmapped: "skip unmapped", Awaiting: "skip awaiting", Filling: "skip filling",
			Streaming: "skip streaming", Dropped: "skip dropped", Detached: "skip detached", Paused: "-",
		}},
	}...)
}
