package xstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestTheFirstStart(t *testing.T) {
	const one, two = "T c [] [1 NULL]", "T c [] [2 NULL]"
	for name, want := range map[string]string{"latest": "", "earliest": one + " | " + two, "an SCN": two} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, orasim.Options{})
			start := map[string]source.SCN{"earliest": Earliest, "an SCN": w.insert(1)}[name]
			w.insert(2)
			h := newClient(t, w, w.reader(start)).want(want)
			if marks, past := h[0].changes[0].Found, start != 0; marks.At != 0 != past || marks.Filled != past || marks.Empty == past {
				t.Errorf("a table that is empty now is found as %+v", marks)
			}
		})
	}
	w := newWorld(t, orasim.Options{})
	_, err := newClient(t, w, w.reader(5)).tryRead()
	wantError(t, err, "REDOLINE_START", "reaches back to SCN")
}

func TestOnlyWhatKafkaHasCommittedIsAcknowledged(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	c := w.started()
	stored, _ := parsePosition(c.position)
	c.unstored = true
	w.insert(1, 2)
	w.server.Fail(orasim.OutboundReceive, 0, 0, 0, 3113) // nor does attaching again give anything away
	c.want("T c [] [1 NULL], T c [] [2 NULL]")
	if got := w.server.Processed(); !slices.Equal(got, stored.Last) {
		t.Fatalf("the watermark is %x, though Kafka has only %x", got, stored.Last)
	}

	// While nothing changes, the position and the watermark follow the database's clock.
	c.unstored = false
	w.db.SwitchLog()
	now, through := source.SCN(w.db.SCN()), source.SCN(0)
	h, err := c.until(func(tx passed) bool {
		through = max(through, tx.Through)
		if tx.Health == nil {
			return false
		}
		processed, _ := strconv.ParseInt(tx.Health.Facts["PROCESSED_LOW_SCN"], 10, 64)
		return source.SCN(processed) > now && through >= now
	})
	check(t, err)
	facts := h[len(h)-1].Health.Facts
	if facts["CAPTURE_STATUS"] != "ENABLED" || facts["REQUIRED_CHECKPOINT_SCN"] == "" || h.String() != "" {
		t.Errorf("got %v, with the facts %v", h, facts)
	}
}

func TestEachErrorGetsItsResponse(t *testing.T) {
	const attach, receive, acknowledge = orasim.OutboundAttach, orasim.OutboundReceive, orasim.OutboundAcknowledge
	tests := []struct {
		call  orasim.OutboundCall
		codes []int
		stops string
	}{
		{attach, []int{21560}, "cannot carry on from SCN"},
		{attach, []int{26701}, "the root's service"},
		{attach, []int{26812, 26812}, ""},
		{attach, []int{26812, 26812, 26812}, "stop its other client"},
		{attach, []int{26653, 23656, 26914}, ""},
		{acknowledge, []int{26876}, "an outbound server of its own"},
		{acknowledge, []int{3113}, ""},
		{receive, []int{0, 26877}, ""},
		{receive, []int{0, 0, 3113, 0, 3114, 0, 0, 0, 26914}, ""},
	}
	for _, tt := range tests {
		t.Run(fmt.Sprint(tt.codes), func(t *testing.T) {
			w := newWorld(t, orasim.Options{})
			c := w.started()
			w.insert(1, 2, 3)
			w.server.Fail(tt.call, tt.codes...)
			last := fmt.Sprintf("ORA-%05d", tt.codes[len(tt.codes)-1])
			if tt.stops != "" {
				_, err := c.tryRead()
				wantError(t, err, last, tt.stops)
			} else {
				c.want("T c [] [1 NULL], T c [] [2 NULL], T c [] [3 NULL]")
				if !strings.Contains(w.logged.String(), last) {
					t.Errorf("the log does not tell of %s", last)
				}
			}
		})
	}
}

func TestAnAbortedCaptureShowsInTheHealth(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	c := w.started()
	w.server.Abort("ORA-01291: missing log file")
	h, err := c.until(func(tx passed) bool { return tx.Health != nil })
	check(t, err)
	got := strings.Join(h[len(h)-1].Health.Warnings, "; ")
	if !strings.Contains(got, "ABORTED: ORA-01291") || !strings.Contains(got, "ORA-26914") {
		t.Errorf("the warnings are %q", got)
	}
	w.server.Abort("")
	w.insert(1)
	c.want("T c [] [1 NULL]")
}

func TestAReaderNeverSkipsAhead(t *testing.T) {
	tests := map[string]func(*world, *client){
		"belongs to the database with DBID": func(w *world, _ *client) { w.db.ChangeDBID() },
		"does not descend from that point":  func(w *world, _ *client) { w.db.ResetLogs(); w.db.Failover() },
		"another kind of source":            func(_ *world, c *client) { c.position = json.RawMessage(`{"reader":"logminer"}`) },
		"another client has read from it": func(_ *world, c *client) {
			behind := c.position
			c.read()
			c.read()
			c.position = behind
		},
		"has no outbound server ELSE": func(_ *world, c *client) { c.reader.(*Reader).server = "ELSE" },
	}
	for want, upset := range tests {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, orasim.Options{})
			c := w.started()
			upset(w, c)
			_, err := c.tryRead()
			wantError(t, err, want)
		})
	}
}

func TestAnIncarnationThatBranchedLaterIsFollowed(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	c := w.started()
	w.insert(1)
	w.db.Failover()
	w.insert(2)
	c.want("T c [] [1 NULL] | T c [] [2 NULL]")
	c.want("")
}

func TestALongTransactionIsPublishedBeforeItsEndHasCome(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	c := w.started()
	rows := headBytes / 6000 * 2
	long := func(from int) {
		w.commit(func(tx *orasim.Tx) (err error) {
			for id := range rows {
				err = errors.Join(err, tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(from + id), "BODY": strings.Repeat("x", 1900)}))
			}
			return err
		})
	}
	long(0)
	long(rows)
	w.server.Fail(orasim.OutboundReceive, append(make([]int, rows), 3113)...)
	for i := range 2 { // each is read once, though its position is not that of its commit
		h, err := c.until(func(tx passed) bool { return tx.ID != "" })
		check(t, err)
		tx := h[len(h)-1]
		if len(tx.changes) != rows || tx.changes[0].Row.After[0].Text != strconv.Itoa(i*rows) || tx.Position.(position).Passed != tx.ID {
			t.Fatalf("got %d rows from %v, at %+v", len(tx.changes), tx.changes[0].Row.After[0], tx.Position)
		}
	}
	c.want("")
}

func TestALOBOfWhichAPartIsWrittenIsLeftToBeFetched(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	w.server.AllowFetches()
	c := w.started()
	for _, body := range []string{"ab", "abc", "a"} {
		w.commit(func(tx *orasim.Tx) error {
			n, err := tx.Update("APP.T", orasim.Values{"BODY": body}, nil)
			if n == 0 {
				return tx.Insert("APP.T", orasim.Values{"ID": "1", "BODY": body})
			}
			return err
		})
	}
	c.want("T c [] [1 ab] | T u [1 ?] [1 ?] fetch [1] | T u [1 ?] [1 ?] fetch [1]")
}

func TestATransactionTellsWhoMadeItAndWhen(t *testing.T) {
	now := time.Date(2026, 3, 29, 1, 30, 0, 0, time.UTC)
	w := newWorld(t, orasim.Options{CDB: true, HostOffset: -3 * time.Hour, Now: func() time.Time { return now }})
	w.ddl(w.db.CreateTable("SINK.REDOLINE$OFFSETS", keyed))
	c := w.started()
	scn := w.insert(1)
	w.commit(func(tx *orasim.Tx) error {
		return errors.Join(tx.Insert("SINK.REDOLINE$OFFSETS", orasim.Values{"ID": "1"}), tx.Insert("APP.T", orasim.Values{"ID": "2"}))
	})
	var got []string
	for _, tx := range c.want("T c [] [1 NULL] | T c [] [2 NULL]") {
		if tx.String() != "" {
			got = append(got, fmt.Sprint(tx.User, " ", tx.Container, " ", tx.Replicated,
				tx.Time.Equal(now), tx.SCN == scn, tx.Through < tx.SCN))
		}
	}
	if want := []string{"APP PDB1 false true true true", "SINK PDB1 true true false true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATableThatTheServersRulesLeaveOutIsStopped(t *testing.T) {
	w := newWorld(t, orasim.Options{}, "APP")
	w.ddl(w.db.CreateTable("HR.PEOPLE", keyed))
	found := newClient(t, w, w.reader(0)).read()[0].changes
	check(t, errors.Join(found[0].Found.Problem, found[1].Found.Problem))
	wantError(t, found[2].Found.Problem, "the rules of outbound server OUT leave out")
}

func TestATableThatANegativeRuleCoversIsStopped(t *testing.T) {
	w := newWorld(t, orasim.Options{}, "APP")
	w.server.ShowNegativeRule("APP", "T")
	for _, c := range newClient(t, w, w.reader(0)).read()[0].changes {
		if stopped := c.Found.Problem != nil; stopped != (c.Found.Table.Name.Table == "T") {
			t.Errorf("%s has the problem %v", c.Found.Table.Name, c.Found.Problem)
		}
	}
}

func TestANewTableIsToldFromItsLaterNamesakes(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	c := w.started()
	w.ddl(w.db.CreateTable("APP.A", keyed))
	w.ddl(w.db.DropTable("APP.A", true))
	w.ddl(w.db.CreateTable("APP.A", keyed))
	w.ddl(w.db.RenameTable("APP.A", "B"))
	w.ddl(w.db.CreateTable("APP.A", keyed))
	w.ddl(w.db.CreateTable("APP.C", keyed))
	w.ddl(w.db.Truncate("APP.C"))
	var objects []int64
	var described []bool
	c.drawn = func(change source.Change) {
		if d := change.DDL; d != nil && strings.HasPrefix(d.Text, "CREATE") {
			found, err := d.Describe()
			check(t, err)
			objects, described = append(objects, d.Object), append(described, found != nil)
		}
	}
	c.read()
	s, err := oracle.Open(t.Context(), w.db, "")
	check(t, err)
	defer s.Close()
	now, err := takeCensus(s, "APP")
	check(t, err)
	if want := []int64{0, now.ids["B"], now.ids["A"], now.ids["C"]}; !slices.Equal(objects, want) {
		t.Errorf("the tables were created as objects %v, want %v", objects, want)
	}
	if want := []bool{false, false, true, false}; !slices.Equal(described, want) {
		t.Errorf("the catalog described them: %v, want %v", described, want)
	}
	if key := c.catalog.Named(schema.Name{Owner: "APP", Table: "B"}).Storage.Constraints[0]; !strings.HasPrefix(key.Name, "SYS_C") {
		t.Errorf("Oracle's name for the key was not learnt: %+v", key)
	}
}
