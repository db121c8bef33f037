package testcontainers

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A simScene is a pipeline on a well-behaved database with two tables, APP.T and APP.OTHER.
type simScene struct {
	*simRun
	ops status.Pipeline
}

func newSimScene(t *testing.T) *simScene {
	s := newSimSceneOf(&simRun{T: t, db: orasim.New(orasim.Options{}), simSetup: simSetup{
		Dir: t.TempDir(), Target: simTarget(t, "sqlite"), Tables: "APP.*", Prefix: "redoline",
	}})
	s.create("APP.T", orasim.AllColumns)
	s.create("APP.OTHER", orasim.AllColumns)
	return s
}

// newSimSceneOf starts servers for a run. Its pipelines attach to those, which outlast them.
func newSimSceneOf(r *simRun) *simScene {
	t := r.T
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: r.Dir, Broker: true, Registry: true, Log: simLog(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = servers.Close() })
	return &simScene{r, status.Pipeline{Brokers: servers.Brokers, Prefix: r.Prefix, Sink: string(r.Prefix)}}
}

func (s *simScene) must(_ any, err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *simScene) create(name string, logging orasim.Logging) {
	s.must(s.db.CreateTable(name, orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.AnyNumber}, {Name: "V", Type: orasim.Varchar2(4000)}},
		Keys:    []orasim.Key{{Columns: []string{"ID"}}}, Logging: logging,
	}))
}

func (s *simScene) commit(work func(*orasim.Tx) error) {
	s.Helper()
	tx := s.db.Begin()
	s.must(nil, errors.Join(work(tx), tx.Commit()))
}

func (s *simScene) insert(table string, id int) {
	s.Helper()
	s.commit(func(tx *orasim.Tx) error { return tx.Insert(table, orasim.Values{"ID": strconv.Itoa(id), "V": "x"}) })
}

// awaitCopy waits until the named tables, or else all, are equal in the target.
func (s *simScene) awaitCopy(names ...string) {
	s.Helper()
	var tables []orasim.Table
	for _, t := range s.tables() {
		if len(names) == 0 || strings.Contains(" "+strings.Join(names, " ")+" ", " "+t.Name+" ") {
			tables = append(tables, t)
		}
	}
	simAwait(s.T, func() error { return replica.Compare(s.Context(), s.Target, tables) })
}

// awaitStatus waits until redoline status would say all of that.
func (s *simScene) awaitStatus(parts ...string) {
	s.Helper()
	simAwait(s.T, func() error {
		status, err := s.ops.Status(s.Context())
		for _, part := range parts {
			if err == nil && !strings.Contains(status.String(), part) {
				err = fmt.Errorf("the status lacks %q:\n%s", part, status)
			}
		}
		return err
	})
}

// awaitThrough waits until the source has published every commit so far.
func (s *simScene) awaitThrough() {
	s.Helper()
	scn := s.db.SCN()
	simAwait(s.T, func() error {
		c, err := kafka.At(s.ops.Brokers).LastCheckpoint(s.Context(), s.Prefix)
		if err == nil && (c == nil || c.Through < scn) {
			err = fmt.Errorf("the source has not passed SCN %d: %+v", scn, c)
		}
		return err
	})
}

// awaitSynced waits until, besides, no table is in trouble, in a snapshot or in a rewind.
func (s *simScene) awaitSynced() {
	s.Helper()
	s.awaitThrough()
	simAwait(s.T, func() error {
		current, err := s.ops.Status(s.Context())
		if err != nil {
			return err
		}
		for _, t := range current.Tables {
			if t.State != status.Streaming && t.State != status.Dropped || t.Snapshot != nil || current.Rewind != nil {
				return errors.New(current.String())
			}
		}
		return nil
	})
}

func (s *simScene) order(o control.Order) *control.Receipt {
	s.Helper()
	receipt, err := control.SendOrder(s.Context(), s.ops, o)
	s.must(nil, err)
	return receipt
}

func (s *simScene) history() []*event.DDL {
	s.Helper()
	history, err := kafka.At(s.ops.Brokers).History(s.Context(), s.Prefix)
	s.must(nil, err)
	return history
}

// count returns how many of a table's records have that operation.
func (s *simScene) count(table string, op schema.Op) int {
	s.Helper()
	var lines bytes.Buffer
	s.must(nil, tail.Write(s.Context(), s.ops, &lines, tail.Options{Tables: []string{table}}))
	return strings.Count(lines.String(), fmt.Sprintf(`"op":"%c"`, op))
}
