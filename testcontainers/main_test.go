package testcontainers

import (
	"os"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/retry"
)

func TestMain(m *testing.M) {
	// The simulator's faults cut most passes, so a run of them would outwait a test at the usual intervals.
	retry.LongestDelay = 200 * time.Millisecond
	os.Exit(Main(m))
}
