package sink_test

import (
	"testing"

	"github.com/redoline/redoline/sink"
)

func TestTheOptionTriggersIsCutFromAnAddress(t *testing.T) {
	for _, tt := range []struct {
		address, rest string
		fire, bad     bool
	}{
		{address: "out.db", rest: "out.db"},
		{address: "why?.db?triggers=fire", rest: "why?.db", fire: true},
		{address: "postgres://h/d?a=1&triggers=suppress&b=2", rest: "postgres://h/d?a=1&b=2"},
		{address: "mysql://h/?no_triggers=fire", rest: "mysql://h/?no_triggers=fire"},
		{address: "mysql://h/?triggers=on", bad: true},
	} {
		if rest, fire, err := sink.CutTriggers(tt.address); rest != tt.rest || fire != tt.fire || (err != nil) != tt.bad {
			t.Errorf("CutTriggers(%q) = %q, %t, %v", tt.address, rest, fire, err)
		}
	}
}
