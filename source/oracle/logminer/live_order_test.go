package logminer

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// longLOB is a length in bytes, of letters that take two.
const longLOB = 5000

// createDocs makes APP.DOCS, whose rows the rig spells with the lengths of their LOBs.
func (r *liveRig) createDocs() { r.createDocsOf(orasim.CLOB) }

func (r *liveRig) createDocsOf(large orasim.Type) {
	_, err := r.db.CreateTable("APP.DOCS", orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.AnyNumber}, {Name: "A", Type: large}, {Name: "B", Type: large}},
		Keys:    []orasim.Key{{Columns: []string{"ID"}}}, Logging: orasim.AllColumns,
	})
	r.ok(err)
}

// addDoc inserts a row with two long LOBs, and returns its spelling.
func (r *liveRig) addDoc(tx *orasim.Tx, id int) string {
	r.Helper()
	values := orasim.Values{"ID": strconv.Itoa(id), "A": strings.Repeat("ä", longLOB/2), "B": strings.Repeat("ß", longLOB/2)}
	r.ok(tx.Insert("APP.DOCS", values))
	return fmt.Sprintf("%d:%d:%[2]d", id, longLOB)
}

// stallDoc begins a transaction whose only statement has not ended in the log.
func (r *liveRig) stallDoc() (tx *orasim.Tx, row string) {
	r.db.SetFaults(orasim.Faults{HeldInserts: true, RepeatedAddresses: true})
	defer r.db.SetFaults(orasim.Faults{RepeatedAddresses: true})
	for before := r.db.Fired().HeldInserts; ; r.ok(tx.Rollback()) {
		tx = r.db.Instance(1).Begin()
		row = r.addDoc(tx, 50)
		if r.db.Fired().HeldInserts > before {
			return tx, row
		}
	}
}

func TestRowsMayComeInAnyOrder(t *testing.T) {
	tests := []struct {
		name   string
		faults orasim.Faults
		fired  func(orasim.Counts) int
	}{
		{"locators repeat an address", orasim.Faults{RepeatedAddresses: true}, func(c orasim.Counts) int { return c.RepeatedAddresses }},
		{"addresses go back between sessions", orasim.Faults{InterleavedStrands: true},
			func(c orasim.Counts) int { return c.InterleavedStrands }},
		{"an insert waits for its LOBs", orasim.Faults{HeldInserts: true, LogSwitches: true},
			func(c orasim.Counts) int { return c.HeldInserts }},
		{"a savepoint has a ROLLBACK row", orasim.Faults{SavepointRollbacks: true},
			func(c orasim.Counts) int { return c.SavepointRollbacks }},
		{"rows have no XID", orasim.Faults{ZeroXIDs: true}, func(c orasim.Counts) int { return c.ZeroXIDs }},
		{"SCNs are missing", orasim.Faults{MissingSCNs: true, Holes: true, LogSwitches: true},
			func(c orasim.Counts) int { return c.MissingSCNs }},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withLiveRig(t, orasim.Options{Seed: 1, Threads: 2, Faults: tt.faults}, func(r *liveRig) {
				l := newLedger(r, rand.New(rand.NewPCG(1, 1)))
				r.catchUp()
				l.run(10)
				l.settle()
				r.catchUp()
				l.check("", l.want)
				if tt.fired(r.db.Fired()) == 0 {
					r.Error("the fault never struck")
				}
			})
		})
	}
}

func TestAPassMayBeCutAtAnyRow(t *testing.T) {
	faults := orasim.Faults{RepeatedAddresses: true, InterleavedStrands: true, HeldInserts: true, SavepointRollbacks: true, Ties: true}
	for _, restarts := range []bool{false, true} {
		for row, reached := 1, true; reached; row++ {
			withLiveRig(t, orasim.Options{Seed: 3, Faults: faults}, func(r *liveRig) {
				r.createDocs()
				tap := r.countStatements()
				a, b := r.db.Begin(), r.db.Begin()
				var want []string
				second := func() {
					r.commit(1, 4)
					r.ok(b.Savepoint("S"), r.add(b, 9).RollbackTo("S"), b.Commit())
					r.commit(1, 5)
					want = []string{"4", "2+3", "5", want[0] + "+" + r.addDoc(a, 6)}
					r.ok(a.Commit())
					tap.cutAfter = row
				}
				tap.onCut = func() bool { return restarts }
				var goal source.SCN
				r.catchUp(func() {
					want = []string{r.addDoc(a, 1)}
					r.add(b, 2, 3)
				})
				err := r.read(func(tx source.Transaction) bool {
					if goal == 0 && tx.Through > 0 {
						second()
						goal = r.scn()
					}
					return goal != 0 && tx.Through >= goal
				})
				reached = tap.cutAfter == 0
				if !restarts || !reached {
					r.ok(err)
				}
				tap.cutAfter = 0
				r.catchUp()
				r.expectRows(strings.Join(want, " "))
			})
		}
	}
}

func TestAStatementMayStallOverManyLogs(t *testing.T) {
	for seed := range int64(6) {
		for switches := range 4 {
			for _, restarts := range []bool{false, true} {
				withLiveRig(t, orasim.Options{Seed: seed}, func(r *liveRig) {
					r.createDocs()
					var tx *orasim.Tx
					var row string
					steps := []func(){func() { tx, row = r.stallDoc() }, func() { r.commit(1, 1) }}
					for range switches {
						steps = append(steps, func() { r.db.SwitchLog() })
					}
					steps = append(steps, func() { r.add(tx, 2) }, func() { r.ok(tx.Commit()) })
					if restarts {
						for _, step := range steps {
							r.catchUp(step)
						}
					} else {
						r.catchUp(steps...)
					}
					r.expectRows("1 " + row + "+2")
				})
			}
		}
	}
}

func TestTheLogBeforeTheCurrentOneIsReadFromAnotherCopy(t *testing.T) {
	withLiveRig(t, orasim.Options{}, func(r *liveRig) {
		r.catchUp()
		open := r.begin(1, 1)
		r.catchUp(func() { r.db.SwitchLog() }, func() {
			r.ok(r.db.DeleteArchivedLog(1, true), r.add(open, 2).Commit())
		})
		r.expectRows("1+2")
	})
}

func TestAnIdleTransactionMayOutlastItsLogs(t *testing.T) {
	for docs, want := range map[bool]string{false: "1 2", true: "1 re-sync:DOCS 2"} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			r.create(r.db.Container, "OTHER.T")
			if docs {
				r.createDocs()
			}
			idle := r.db.Begin()
			r.catchUp(func() { r.ok(idle.Insert("OTHER.T", orasim.Values{"ID": "1"})) }, func() { r.retire() }, func() { r.commit(1, 1) })
			r.ok(r.db.DeleteArchivedLog(1, false), idle.Commit())
			r.commit(1, 2)
			r.catchUp()
			r.expectRows(want)
		})
	}
}

func TestATransactionThatLocksNoLargeColumnIsNotReadAgain(t *testing.T) {
	for _, table := range []string{"OTHER.T", "APP.T"} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			r.create(r.db.Container, "OTHER.T")
			r.createDocs()
			batch := r.db.Begin()
			r.ok(batch.Insert(table, orasim.Values{"ID": "1"}))
			var doc string
			go func() {
				time.Sleep(time.Minute)
				r.retire()
				time.Sleep(time.Minute)
				r.ok(r.db.DeleteArchivedLog(1, false), r.db.DeleteArchivedLog(2, false))
				doc = r.addDoc(batch, 2)
				r.ok(batch.Commit())
			}()
			r.readFor(3 * time.Minute)
			r.expectRows(map[string]string{"APP.T": "1+"}[table] + doc)
		})
	}
}

func TestAHiddenStatementIsKnownByItsLock(t *testing.T) {
	for name, large := range map[string]orasim.Type{
		"a LOB":                               orasim.CLOB,
		"a string that is long only in bytes": orasim.Varchar2(4000).InChars(),
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range int64(4) {
				withLiveRig(t, orasim.Options{Seed: seed}, func(r *liveRig) {
					r.createDocsOf(large)
					r.catchUp()
					tx, row := r.stallDoc()
					go func() {
						r.retire()
						time.Sleep(time.Minute)
						r.ok(tx.Commit())
					}()
					r.readFor(2 * time.Minute)
					r.expectRows(row)
				})
			}
		})
	}
}

func TestOnlyTheLastStatementOfAnOpenTransactionIsReadAgain(t *testing.T) {
	for _, open := range []int{1, 3 * maxTailTerms} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			const rows, looks = 50, 10
			r.live.Poll = floorsLifetime / (2 * looks) // a whole pass would fetch the START rows too
			tap := r.countStatements()
			var txs []*orasim.Tx
			var counts []int
			r.ok(r.read(func(tx source.Transaction) bool {
				if tx.Changes == nil && txs == nil {
					for i := range open {
						txs = append(txs, r.db.Begin())
						for id := range rows {
							r.add(txs[i], i*rows+id)
						}
					}
					for i, tx := range txs {
						r.add(tx, -1-i)
					}
				}
				counts = append(counts, tap.rows)
				return len(counts) == looks+5
			}))
			if got := counts[looks+4] - counts[4]; got != looks*open {
				r.Errorf("%d looks at %d open transactions fetched %d rows, want one for each", looks, open, got)
			}
		})
	}
}

func TestAChangeWithoutAnXIDLeadsToAResync(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			r.createDocs()
			tx := r.db.Begin()
			steps := []func(){func() {
				r.add(tx, 1).HideXID(true)
				r.add(tx, 2).HideXID(false)
			}, func() {
				r.expectRows("re-sync:T")
				r.commit(1, 3)
			}, func() { r.ok(tx.Commit()) }}
			if restarts {
				for _, step := range steps {
					r.catchUp(step)
				}
			} else {
				r.catchUp(steps...)
			}
			r.expectRows("3 1+re-sync:T")
		})
	}
}

func TestARolledBackTransactionDoesNotKeepItsLogNeeded(t *testing.T) {
	withLiveRig(t, orasim.Options{Faults: orasim.Faults{PartialXIDs: true, Markers: true}}, func(r *liveRig) {
		r.catchUp()
		for id := 0; r.db.Fired().PartialXIDs < 3 || r.db.Fired().Markers == 0; id++ {
			r.commit(1, id)
			first, second := r.begin(1, -1), r.begin(1, -2)
			r.ok(second.Rollback(), first.Rollback())
		}
		r.db.SetFaults(orasim.Faults{})
		r.retire()
		r.readFor(time.Minute)
		r.passed = nil
		r.ok(r.db.DeleteArchivedLog(1, false))
		r.catchUp(func() { r.commit(1, -3) })
		r.expectRows("-3")
		if strings.Contains(string(r.position), "dormant") {
			r.Errorf("the position still lists a transaction: %s", r.position)
		}
	})
}
