package upgrade

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// A replay is a pipeline that reads an export of the shop's redo, which is longer at each run.
type replay struct {
	*pipeline
	db   *oracleDatabase
	path string
}

func newReplay(t *testing.T, with programs) replay {
	r := replay{db: newOracleSource(t, 1, 1), path: filepath.Join(t.TempDir(), "redo.csv")}
	r.pipeline = newEmbeddedPipeline(t, with, r.db, sqliteTarget(t))
	r.settings["SOURCE"] = "replay:" + r.path
	r.shop.sellAtOnce(12, 1)
	return r
}

func (r replay) export() {
	var redo bytes.Buffer
	must(r.t, r.db.ExportCSV(&redo))
	must(r.t, os.WriteFile(r.path, redo.Bytes(), 0o600))
}

func (r replay) runToEnd(exitCode int) {
	r.t.Helper()
	r.export()
	startProcess(r.t, r.program, r.settings, "run").wait(exitCode)
}

func (r replay) verify() {
	r.t.Helper()
	r.shop.sell(2)
	r.runToEnd(0)
	r.openDataFolder()
	must(r.t, r.checkTopics())
	must(r.t, r.db.compare(r.t.Context(), r.targets[0]))
}

func TestAReplayGoesOnWithTransactionsOpen(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		r := newReplay(t, with)
		goOn := r.shop.leaveOpen()
		r.runToEnd(0)
		r.program = r.present
		goOn()
		r.verify()
	})
}

func TestAReplayGoesOnInAHugeTransaction(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		r := newReplay(t, with)
		r.shop.commitHugeTransaction()
		r.export()
		r.startSource()
		r.awaitPartialCheckpoint()
		r.stopRelease((*process).stop)
		r.verify()
	})
}

func TestAReplayGoesOnAtAPause(t *testing.T) {
	const aTableIsPaused = 3
	forEachRelease(t, func(t *testing.T, with programs) {
		r := newReplay(t, with)
		r.shop.exec("ALTER TABLE products DROP COLUMN filler")
		r.shop.sell(2)
		r.runToEnd(aTableIsPaused)
		r.program = r.present
		r.runToEnd(aTableIsPaused)
		r.operate("resume", products, "--follow")
		r.verify()
	})
}
