package stages

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestWhatAStartCountsAs(t *testing.T) {
	for _, tt := range []struct {
		name        string
		start       time.Time
		count       uint64
		least, most float64
	}{
		{"an hour ago", time.Now().Add(-time.Hour), 1, 3600, 7200},
		{"by a clock that is ahead", time.Now().Add(time.Hour), 1, 0, 0},
		{"not known", time.Time{}, 0, 0, 0},
	} {
		histograms.Reset()
		SinkWrite.ObserveSince(tt.start)
		registry := prometheus.NewRegistry()
		registry.MustRegister(Collector())
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		var count uint64
		var sum float64
		for _, family := range families {
			histogram := family.GetMetric()[0].GetHistogram()
			count, sum = histogram.GetSampleCount(), histogram.GetSampleSum()
		}
		if count != tt.count || sum < tt.least || sum > tt.most {
			t.Errorf("%s: got %d passes of %g s, want %d of %g to %g s", tt.name, count, sum, tt.count, tt.least, tt.most)
		}
	}
}
