package retry

import (
	"math"
	"testing"
	"time"
)

func TestABackoffGrowsUpToItsLongest(t *testing.T) {
	doubling := Backoff{First: time.Second, Longest: time.Minute}
	tests := []struct {
		name    string
		backoff Backoff
		earlier int
		want    time.Duration
	}{
		{"the first wait", doubling, 0, time.Second},
		{"the fourth", doubling, 3, 8 * time.Second},
		{"the longest", doubling, 6, time.Minute},
		{"no overflow", doubling, math.MaxInt, time.Minute},
		{"another factor", Backoff{First: time.Second, Longest: time.Minute, Factor: 4}, 2, 16 * time.Second},
	}
	for _, tt := range tests {
		if got := tt.backoff.Delay(tt.earlier); got != tt.want {
			t.Errorf("%s: Delay(%d) = %v, want %v", tt.name, tt.earlier, got, tt.want)
		}
	}
}
