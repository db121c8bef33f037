package xstream_test

import (
	"testing"

	"github.com/redoline/redoline/ops/selftest"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/xstream"
)

func TestTheSelftestPassesThroughAnOutboundServerOfItsOwn(t *testing.T) {
	t.Parallel()
	sim := xstream.Simulate(t, "SCRATCH")
	if err := sim.DB.Exec("SYSTEM", "CREATE USER scratch IDENTIFIED BY secret"); err != nil {
		t.Fatal(err)
	}
	pipelines := sim.DB.CreateOutbound("PIPELINE", "APP")
	database := &selftest.Oracle{
		Source: sim.DB, PDB: sim.PDB, User: orasim.SessionUser, Writer: sim.DB.Login("SCRATCH"), Schema: "SCRATCH",
		XStream: &selftest.XStream{Server: "OUT", Open: sim.Open},
	}
	config := selftest.Config{Database: database, Patience: xstream.Patience, Output: t.TempDir(), Out: t.Output()}
	if _, err := selftest.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if sim.Server.Processed() == nil || pipelines.Processed() != nil {
		t.Errorf("its own server is at %x, and the other at %x", sim.Server.Processed(), pipelines.Processed())
	}
}
