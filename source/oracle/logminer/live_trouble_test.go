package logminer

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A wiretap counts what the reader asks of the database, and can fail START_LOGMNR.
type wiretap struct {
	driver.Connector
	statements, online, rows int
	failures, code           int
	// The redo's rows end with a lost connection after so many, or with a restart if onCut says so.
	cutAfter int
	onCut    func() (restart bool)
}

func (r *liveRig) countStatements() *wiretap {
	w := &wiretap{Connector: r.db}
	r.live.Connector = w
	return w
}

func (w *wiretap) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := w.Connector.Connect(ctx)
	return tappedConn{conn, w}, err
}

type tappedConn struct {
	driver.Conn
	*wiretap
}

func (c tappedConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	c.statements++
	if strings.Contains(text, "ADD_LOGFILE") && !strings.HasSuffix(args[0].Value.(string), ".arc") {
		c.online++
	}
	if strings.Contains(text, "START_LOGMNR") && c.failures > 0 {
		c.failures--
		return nil, query.Errorf(c.code, "a test's error")
	}
	return c.Conn.(driver.ExecerContext).ExecContext(ctx, text, args)
}

func (c tappedConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	c.statements++
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, text, args)
	if err != nil || !strings.Contains(text, "V$LOGMNR_CONTENTS") {
		return rows, err
	}
	return tappedRows{rows, c.wiretap}, nil
}

type tappedRows struct {
	driver.Rows
	tap *wiretap
}

func (r tappedRows) Next(into []driver.Value) error {
	err := r.Rows.Next(into)
	if err != nil {
		return err
	}
	r.tap.rows++
	if r.tap.cutAfter == 0 {
		return nil
	}
	r.tap.cutAfter--
	switch {
	case r.tap.cutAfter > 0:
		return nil
	case r.tap.onCut():
		return query.Errorf(1017, "a test's reason to start again")
	}
	return query.Errorf(3113, "a test's lost connection")
}

func TestALookAtTheCurrentLogsTakesFewStatements(t *testing.T) {
	for threads, want := range map[int]int{1: 5, 2: 10} {
		withLiveRig(t, orasim.Options{Threads: threads}, func(r *liveRig) {
			counted := r.countStatements()
			r.live.Poll = 0
			var totals []int
			r.ok(r.read(func(source.Transaction) bool {
				totals = append(totals, counted.statements)
				return len(totals) == 105
			}))
			if got := totals[104] - totals[4]; got > 100*want {
				r.Errorf("100 looks at %d threads took %d statements, want %d each", threads, got, want)
			}
		})
	}
}

func TestEachErrorGetsItsResponse(t *testing.T) {
	tests := []struct {
		codes []int
		// It rides out so many in a row. If fail is set, one more ends it.
		survives int
		fail     string
	}{
		{[]int{310, 1368, 1306, 1307, 4030, 4036, 600, 604, 1001, 1013, 3113, 3135, 1089, 1033, 12543, 16331}, 50, ""},
		{[]int{308, 1284, 1291, 1292}, maxMissing - 1, "redo log 1 of thread 1 is missing"},
		{[]int{1327, 1333, 1371}, maxRefused - 1, "dictionary"},
		{[]int{1343}, maxRefused - 1, "corrupt"},
		{[]int{1281, 1289}, maxRefused - 1, "please report this"},
		{[]int{1017, 28000}, 0, "password"},
		{[]int{942, 1031}, 0, "grants"},
	}
	for _, tt := range tests {
		for _, code := range tt.codes {
			t.Run(fmt.Sprintf("ORA-%05d", code), func(t *testing.T) {
				withLiveRig(t, orasim.Options{}, func(r *liveRig) {
					tap := r.countStatements()
					tap.code, tap.failures = code, tt.survives
					r.catchUp(func() { r.commit(1, 1) })
					r.expectRows("1")
					if tt.fail != "" {
						tap.failures = tt.survives + 1
						r.expectError(r.play(), tt.fail, fmt.Sprintf("ORA-%05d", code))
					}
				})
			})
		}
	}
}

func TestAMissingLogStopsTheReaderBeforeAnyLaterCommit(t *testing.T) {
	for _, thread := range []int{1, 2} {
		for _, listed := range []bool{false, true} {
			withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
				r.catchUp()
				r.commit(1, 1)
				r.db.SwitchLog()
				r.commit(thread, 2)
				r.ok(r.db.Instance(thread).DeleteArchivedLog(r.retire(), listed))
				r.commit(1, 3)
				r.commit(2, 4)
				missing := fmt.Sprintf("redo log 2 of thread %d is missing", thread)
				r.expectError(r.play(), missing, "restore it", "redoline bookmark set latest")
				r.expectRows("1")

				r.position = nil
				r.catchUp(func() { r.commit(thread, 5) })
				r.expect("found 5")
			})
		}
	}
}

func TestDataGuard(t *testing.T) {
	// Each begins when 1 has been passed on, and 2 is open.
	tests := []struct {
		name       string
		do         func(r *liveRig, before source.SCN)
		want, fail string
	}{
		{name: "a switchover", want: "3 4", do: func(r *liveRig, _ source.SCN) {
			r.commit(2, 3)
			r.db.SetStandby(true)
			time.AfterFunc(10*time.Minute, func() { r.db.SetStandby(false) })
		}},
		{name: "a failover", want: "3 4", do: func(r *liveRig, _ source.SCN) {
			r.commit(2, 3)
			r.db.Failover()
		}},
		{name: "two failovers", want: "3 5 4", do: func(r *liveRig, _ source.SCN) {
			r.commit(2, 3)
			r.db.Failover()
			r.commit(1, 5)
			r.db.Failover()
		}},
		{name: "a recovery to after the position", want: "3 4", do: func(r *liveRig, _ source.SCN) {
			r.commit(2, 3)
			kept := r.db.SCN()
			r.commit(1, 8)
			r.db.SwitchLog()
			r.commit(2, 9)
			r.db.RecoverTo(kept)
		}},
		{name: "a recovery to before the position", fail: "the topics hold changes that it has lost",
			do: func(r *liveRig, before source.SCN) {
				r.db.RecoverTo(int64(before))
			}},
		{name: "a failover without the last log", fail: "redo log 2 of thread 2 is missing", do: func(r *liveRig, _ source.SCN) {
			r.db.SwitchLog()
			r.commit(2, 3)
			r.ok(r.db.Instance(2).DeleteArchivedLog(r.db.SwitchLog(), false))
			r.db.Failover()
		}},
		{name: "another database", fail: "point REDOLINE_SOURCE at the former", do: func(r *liveRig, _ source.SCN) { r.db.ChangeDBID() }},
	}
	for _, tt := range tests {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/running=%t", tt.name, running), func(t *testing.T) {
				withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
					var before source.SCN
					steps := []func(){func() {
						before = r.scn()
						r.commit(1, 1)
						r.begin(2, 2)
					}, func() {
						r.expectRows("1")
						tt.do(r, before)
					}, func() { r.commit(2, 4) }}
					if !running {
						r.catchUp(steps[0])
						steps[1]()
						steps = steps[2:]
					}
					if err := r.play(steps...); tt.fail != "" {
						r.expectError(err, tt.fail, "redoline bookmark set latest")
					} else {
						r.ok(err)
					}
					r.expectRows(tt.want)
				})
			})
		}
	}
}

func TestHealth(t *testing.T) {
	withLiveRig(t, orasim.Options{Threads: 2, HostOffset: 2 * time.Hour}, func(r *liveRig) {
		r.ok(r.read(func(tx source.Transaction) bool { return tx.Changes == nil }))
		if r.health == nil {
			r.Fatal("the first window has no report")
		}
		var hours []time.Time // when logs 2, 3, … began
		for hour := range 8 {
			time.Sleep(time.Hour)
			r.db.SwitchLog()
			hours = append(hours, time.Now())
			if hour == 1 {
				r.commit(2, 1)
				r.begin(2, 2, 3)
			}
		}
		r.commit(1, 4)
		r.readFor(time.Minute)
		h := r.health
		if len(h.Open) != 1 || h.Open[0].Changes != 2 || h.Open[0].Since.Sub(hours[1]).Abs() > time.Second ||
			h.Mined.Sub(hours[7]).Abs() > time.Second || h.NeededLog.Sub(hours[1]).Abs() > time.Second ||
			!h.OldestLog.Before(hours[0]) || len(h.Warnings) > 0 {
			r.Errorf("the report is %+v", h)
		}

		second := r.db.Instance(2)
		r.ok(second.DeleteArchivedLog(1, false))
		r.readFor(time.Minute)
		h = r.health
		warnings := strings.Join(h.Warnings, "")
		if h.OldestLog.Sub(hours[0]).Abs() > time.Second || !strings.Contains(warnings, "would need redo log 3 of thread 2") {
			r.Errorf("the report is %+v", h)
		}
		time.AfterFunc(time.Minute, func() { _ = second.DeleteArchivedLog(3, false) })
		r.readFor(3 * time.Minute)
		if !strings.Contains(strings.Join(r.health.Warnings, ""), "redo log 3 of thread 2 is gone") {
			r.Errorf("the warnings are %q", r.health.Warnings)
		}
	})
}
