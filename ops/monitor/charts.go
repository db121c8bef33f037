package monitor

import (
	"cmp"

	"github.com/redoline/redoline/ops/status"
)

// chartPoints is how many refreshes a chart shows.
const chartPoints = 90

type chartKey struct {
	sink  string
	table int64
}

// A point is a table at one refresh.
type point struct {
	Lag  float32 `json:"lag"`
	Rate float32 `json:"rate"`
}

// extend returns the charts with one more point each. It only appends, so the former charts stay as they were.
func extend(former map[chartKey][]point, sinks []*status.Status) map[chartKey][]point {
	charts := map[chartKey][]point{}
	for _, s := range sinks {
		for _, t := range s.Tables {
			if t.State == status.Dropped {
				continue
			}
			key := chartKey{s.Sink, t.ID}
			points := former[key]
			now := point{Lag: float32(t.LagSeconds), Rate: float32(*cmp.Or(t.Rate, new(0.0)))}
			charts[key] = append(points[max(0, len(points)+1-chartPoints):], now)
		}
	}
	return charts
}
