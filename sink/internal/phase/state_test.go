package phase

import (
	"errors"
	"testing"
)

// Targets hold these texts, so their keys must stay.
func TestAStoredStateOpensInItsPhaseAndIsWrittenAsItWas(t *testing.T) {
	const (
		head   = `{"format":1,"stream":"s","version":4,`
		absent = head + `"target":null`
		pause  = `"pause":{"id":"row:x","since":"2030-01-01T12:00:00Z","reason":"no","actions":["retry"]}`
	)
	tests := []struct {
		data            string
		phase, unpaused Phase
	}{
		{absent + `}`, Absent, Absent},
		{absent + `,"unmapped":true}`, Unmapped, Unmapped},
		{absent + `,"unmapped":true,"awaiting":3,"awaits_after":9,"overwrite":true}`, Awaiting, Awaiting},
		{absent + `,"dropped":true,"awaiting":3}`, Dropped, Dropped},
		{absent + `,"indexes":{"B":"A"},"dropped":true,"detached":true,"filling":true,"emptied":2}`, Detached, Detached},
		{absent + `,"deviations":{"filter":"/","surplus":true,"keys":[7],"since":"2030-01-01T12:00:00Z"}}`, Absent, Absent},
		{absent + `,"awaiting":3,` + pause + `,"skip":"x","answered":8}`, Paused, Awaiting},
	}
	for _, tt := range tests {
		s, err := Decode(tt.data)
		if err != nil || s.Phase() != tt.phase || s.Unpaused() != tt.unpaused {
			t.Errorf("%s: got %s behind %s, and the error %v", tt.data, s.Unpaused(), s.Phase(), err)
		}
		if again, err := s.Encode(); again != tt.data || err != nil {
			t.Errorf("%s is written as %s, with the error %v", tt.data, again, err)
		}
	}
}

func TestAStateInAnotherFormatIsRefused(t *testing.T) {
	for _, data := range []string{``, `{}`, `{"format":2}`} {
		if _, err := Decode(data); !errors.Is(err, ErrFormat) {
			t.Errorf("%q: the error is %v", data, err)
		}
	}
}
