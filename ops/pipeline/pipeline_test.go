package pipeline

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/stages"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replay takes a file of changes to HR.STAFF into SQLite.
func replay(t *testing.T, redo string) {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	reader := &logminer.Replay{Path: filepath.Join(dir, "redo.csv"), SchemaPath: filepath.Join(dir, "schema.sql"), Log: log}
	must(t, os.WriteFile(reader.Path, []byte(redo), 0o600))
	must(t, os.WriteFile(reader.SchemaPath, []byte("CREATE TABLE hr.staff (id NUMBER(9) PRIMARY KEY);"), 0o600))
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	must(t, err)
	defer servers.Close()
	target, err := sqlite.Open(t.Context(), filepath.Join(dir, "out.db"), "p/sink")
	must(t, err)
	defer target.Close()
	p := Pipeline{
		Source: source.Config{Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 1, Log: log},
		Reader: reader,
		Sink:   sink.Config{Brokers: servers.Brokers, Prefix: "p", Name: "sink", Log: log},
		Target: target,
	}
	must(t, p.Run(t.Context()))
}

// meanSeconds returns that of each stage that has been observed.
func meanSeconds(t *testing.T) map[stages.Stage]float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(stages.Collector())
	families, err := registry.Gather()
	must(t, err)
	means := map[stages.Stage]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			histogram := m.GetHistogram()
			means[stages.Stage(m.GetLabel()[0].GetValue())] = histogram.GetSampleSum() / float64(histogram.GetSampleCount())
		}
	}
	return means
}

func TestEachStageOfAChangeIsTimed(t *testing.T) {
	const day = 24 * time.Hour
	replay(t, fmt.Sprintf(`SCN,XID,TIMESTAMP,OPERATION,SEG_OWNER,TABLE_NAME,SQL_REDO
101,1.1.1,%[1]s,INSERT,HR,STAFF,"insert into ""HR"".""STAFF""(""ID"") values ('1')"
102,1.1.1,%[1]s,COMMIT,,,commit
`, time.Now().UTC().Add(-day).Format(time.DateTime)))

	means := meanSeconds(t)
	for stage, wantDays := range map[stages.Stage]int{
		stages.SourceCommitToRead: 1, stages.SourceEncode: 0, stages.SourceQueue: 0, stages.SourcePublish: 0,
		stages.SinkPublishToFetch: 0, stages.SinkDecode: 0, stages.SinkWrite: 0, stages.SinkDDL: 0, stages.SinkCommitToApplied: 1,
	} {
		mean, observed := means[stage]
		if !observed || int(mean/day.Seconds()) != wantDays {
			t.Errorf("%s: observed is %t, with a mean of %g s; want %d whole days", stage, observed, mean, wantDays)
		}
	}
}
