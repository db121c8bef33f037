package xstream

import (
	"log/slog"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/selftest"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestTheSelftestPassesThroughAnOutboundServerOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, orasim.Options{CDB: true}, "SCRATCH")
	check(t, w.db.Exec("SYSTEM", "CREATE USER scratch IDENTIFIED BY secret"))
	pipelines := w.db.CreateOutbound("PIPELINE", "APP")
	open := func(tables filter.Tables, _ string, _ *slog.Logger) (source.Reader, error) {
		w.tables = tables
		return w.reader(0), nil
	}
	database := &selftest.Oracle{
		Source: w.db, PDB: w.pdb, User: orasim.SessionUser, Writer: w.db.Login("SCRATCH"), Schema: "SCRATCH",
		XStream: &selftest.XStream{Server: "OUT", Open: open},
	}
	_, err := selftest.Run(t.Context(), selftest.Config{Database: database, Patience: patience, Output: t.TempDir(), Out: t.Output()})
	check(t, err)
	if w.server.Processed() == nil || pipelines.Processed() != nil {
		t.Errorf("its own server is at %x, and the other at %x", w.server.Processed(), pipelines.Processed())
	}
}
