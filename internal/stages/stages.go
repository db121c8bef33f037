// Package stages times each stage of a change's way from the source to a target.
//
// The histograms are those of this process since its start. Any goroutine may add to them.
package stages

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A Stage is a part of that way. Its value is its label in the metrics.
type Stage string

// The stages, in a change's order. docs/monitoring.md says what each covers.
const (
	SourceCommitToRead  Stage = "source_commit_to_read"
	SourceEncode        Stage = "source_encode"
	SourceQueue         Stage = "source_queue"
	SourcePublish       Stage = "source_publish"
	SinkPublishToFetch  Stage = "sink_publish_to_fetch"
	SinkDecode          Stage = "sink_decode"
	SinkWrite           Stage = "sink_write"
	SinkDDL             Stage = "sink_ddl"
	SinkCommitToApplied Stage = "sink_commit_to_applied"
)

var histograms = prometheus.NewHistogramVec(prometheus.HistogramOpts{
	Name: "redoline_stage_seconds",
	Help: "Time that each stage of a change's way has taken in this process.",
	Buckets: []float64{
		0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800,
	},
}, []string{"stage"})

// Collector serves the histogram of each stage that has been observed.
func Collector() prometheus.Collector { return histograms }

// ObserveSince counts one pass through the stage, which ends now. It leaves out
// a start that is not known. One that another host's clock puts in the future counts as now.
func (s Stage) ObserveSince(start time.Time) {
	if !start.IsZero() {
		histograms.WithLabelValues(string(s)).Observe(max(0, time.Since(start).Seconds()))
	}
}
