package testcontainers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// spillAtOnce gives the reader almost no memory, and returns the folder that it then needs.
func (s *simSetup) spillAtOnce() string {
	dir := filepath.Join(s.Dir, "spilled")
	s.tune = func(p *pipeline.Pipeline) {
		live := p.Reader.(*logminer.Live)
		live.SpillDir, live.MemoryBytes = dir, 500
	}
	return dir
}

func TestWorkloadsEndEqualWhenEverythingSpills(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 2) {
		t.Run("seed="+strconv.FormatInt(seed, 10), func(t *testing.T) {
			r := newSimRun(t, 1000+seed, "sqlite")
			dir := r.spillAtOnce()
			stop := r.start(t, r.db)
			r.awaitEqual()
			r.steps(300)
			stop()
			r.steps(300)
			stop = r.start(t, r.db)
			r.awaitEqual()
			stop()
			r.checkHealthy()
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("the spill folder holds %v (%v); want it made, and empty", left, err)
			}
		})
	}
}

// Half the rows are mined by name, and half as raw bytes after the table and a column have been renamed and another added.
func TestLargeValuesInAnotherCharacterSet(t *testing.T) {
	t.Parallel()
	for charset, text := range map[string]string{"WE8MSWIN1252": "€é'", "JA16SJIS": "表ｱ'"} {
		t.Run(charset, func(t *testing.T) {
			must := func(_ any, err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			db := orasim.New(orasim.Options{Charset: charset, NationalCharset: "UTF8"})
			must(db.CreateTable("APP.DOC", orasim.Spec{Keys: []orasim.Key{{Columns: []string{"ID"}}}, Columns: []orasim.Column{
				{Name: "ID", Type: orasim.Number(9, 0)},
				{Name: "TITLE", Type: orasim.Varchar2(20)},
				{Name: "ALIAS", Type: orasim.NVarchar2(20)},
				{Name: "BODY", Type: orasim.CLOB},
			}}))
			write := func(id string) {
				tx := db.Begin()
				err := tx.Insert("APP.DOC", orasim.Values{"ID": id, "TITLE": text, "ALIAS": "😀", "BODY": strings.Repeat(text, 2000)})
				must(tx.Update("APP.DOC", orasim.Values{"BODY": strings.Repeat(text+id, 1000)}, nil))
				must(nil, errors.Join(err, tx.Commit()))
			}
			s := simSetup{Dir: t.TempDir(), Target: simTarget(t, "sqlite"), Tables: "APP.*", Prefix: "redoline"}
			s.spillAtOnce()
			awaitEqual := func() {
				simAwait(t, func() error { return replica.Compare(t.Context(), s.Target, db.Tables()) })
			}
			stop := s.start(t, db)
			awaitEqual()
			for id := range 4 {
				if id == 2 {
					awaitEqual()
					stop()
				}
				write(fmt.Sprint(id))
			}
			must(db.RenameColumn("APP.DOC", "BODY", "CONTENT"))
			must(db.AddColumn("APP.DOC", orasim.Column{Name: "SPEC", Type: orasim.XMLType}))
			must(db.RenameTable("APP.DOC", "PAPER"))
			tx := db.Begin()
			must(tx.Update("APP.PAPER", orasim.Values{"SPEC": "<a>" + strings.Repeat("<b c=''/>", 300) + "</a>"}, nil))
			must(nil, tx.Commit())
			s.start(t, db)
			awaitEqual()
			if db.Fired().RawRows == 0 {
				t.Error("no row was mined as raw bytes")
			}
		})
	}
}
