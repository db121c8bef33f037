package logminer

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A liveRig is a reader of APP.T in a simulated database, on a simulated clock.
// It is the reader's catalog, and checks every promise of source.Transaction.
type liveRig struct {
	*testing.T
	db   *orasim.DB
	live *Live

	tables  []*schema.Table
	drawing bool
	// walks counts the times that all the tables were gone through.
	walks int

	position json.RawMessage
	// passed spells each transaction as its rows' IDs joined by +, after a * if it
	// is passed again, and an update as its new V. A discovery is "found".
	passed  []string
	found   []source.Found
	through source.SCN
	health  *event.Health
	// onDDL, if set, hears of each statement.
	onDDL func(*source.DDL)
}

func withLiveRig(t *testing.T, opts orasim.Options, test func(*liveRig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newLiveRig(t, orasim.New(opts))
		if opts.CDB {
			r.live.PDB = orasim.FirstPDB
		}
		r.create(r.db.Container, "APP.T")
		test(r)
	})
}

func newLiveRig(t *testing.T, db *orasim.DB) *liveRig {
	r := &liveRig{T: t, db: db, live: &Live{Connector: db, Poll: time.Second, SpillDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}}
	r.capture("APP.*")
	return r
}

func (r *liveRig) capture(tables string) {
	var err error
	r.live.Tables, err = filter.ParseTables(tables)
	r.ok(err)
}

func (r *liveRig) ok(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r *liveRig) create(in *orasim.Container, name string) {
	_, err := in.CreateTable(name, orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.AnyNumber}, {Name: "V", Type: orasim.Varchar2(4000)}},
		Keys:    []orasim.Key{{Columns: []string{"ID"}}}, Logging: orasim.AllColumns,
	})
	r.ok(err)
}

func (r *liveRig) add(tx *orasim.Tx, ids ...int) *orasim.Tx {
	r.Helper()
	for _, id := range ids {
		r.ok(tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(id)}))
	}
	return tx
}

// begin inserts rows on an instance, and commit commits them too.
func (r *liveRig) begin(instance int, ids ...int) *orasim.Tx {
	r.Helper()
	return r.add(r.db.Instance(instance).Begin(), ids...)
}

func (r *liveRig) commit(instance int, ids ...int) {
	r.Helper()
	r.ok(r.begin(instance, ids...).Commit())
}

// retire switches logs until the current ones are no longer online, and returns thread 1's sequence.
func (r *liveRig) retire() int {
	sequence := r.db.SwitchLog()
	r.db.SwitchLog()
	r.db.SwitchLog()
	return sequence
}

func (r *liveRig) scn() source.SCN { return source.SCN(r.db.SCN()) }

func (r *liveRig) table(is func(*schema.Table) bool) *schema.Table {
	if !r.drawing {
		r.Error("the catalog was used while no changes were being drawn")
	}
	for _, t := range r.tables {
		if is(t) {
			return t
		}
	}
	return nil
}

func (r *liveRig) Named(name schema.Name) *schema.Table {
	return r.table(func(t *schema.Table) bool { return t.Name == name })
}

func (r *liveRig) Object(id int64) *schema.Table {
	return r.table(func(t *schema.Table) bool { return t.Storage.Objects[0] == id })
}

func (r *liveRig) Tables() iter.Seq[*schema.Table] {
	r.walks++
	return slices.Values(r.tables)
}

func (r *liveRig) Stopped(*schema.Table) bool { return false }

func (*liveRig) Preview([]source.Found) {}

var errReadEnough = errors.New("enough")

// read is one Read from the position. After each transaction it asks whether that is enough.
func (r *liveRig) read(enough func(source.Transaction) bool) error {
	began, calls := time.Now(), 0
	err := r.live.Read(r.Context(), r.position, r, func(tx source.Transaction) (err error) {
		if tx.Changes != nil {
			err = r.draw(tx)
		}
		if tx.Health != nil {
			r.health = tx.Health
		}
		r.through, calls = max(r.through, tx.Through), calls+1
		r.position, _ = json.Marshal(tx.Position)
		switch {
		case err != nil:
			return err
		case enough(tx):
			return errReadEnough
		case time.Since(began) > time.Hour || calls > 5000:
			return fmt.Errorf("it got no further than SCN %d, and passed %v", r.through, r.passed)
		}
		return nil
	})
	if errors.Is(err, errReadEnough) {
		return nil
	}
	return err
}

func (r *liveRig) draw(tx source.Transaction) error {
	r.drawing = true
	defer func() { r.drawing = false }()
	var rows []string
	if tx.ID == "" {
		r.found, r.passed = nil, append(r.passed, "found")
	} else if !tx.Again && tx.SCN <= r.through {
		return fmt.Errorf("a commit at SCN %d came after Through %d", tx.SCN, r.through)
	}
	for c, err := range tx.Changes {
		switch {
		case errors.Is(c.Problem, source.ErrIncomplete):
			rows = append(rows, "re-sync:"+c.Table.Name.Table)
		case err != nil || c.Problem != nil:
			return errors.Join(err, c.Problem)
		case c.Found != nil:
			r.found = append(r.found, *c.Found)
			if r.Named(c.Found.Table.Name) == nil {
				c.Found.Table.ID = int64(len(r.tables) + 1)
				r.tables = append(r.tables, c.Found.Table)
			}
		case c.DDL != nil && r.onDDL != nil:
			r.onDDL(c.DDL)
		case c.Row.Op == schema.Insert && c.Table.Name.Table == "DOCS":
			rows = append(rows, fmt.Sprintf("%s:%d:%d", c.Row.After[0].Text, len(c.Row.After[1].Text), len(c.Row.After[2].Text)))
		case c.Row.Op == schema.Insert:
			rows = append(rows, c.Row.After[0].Text)
		case c.Row.Op == schema.Update:
			rows = append(rows, c.Row.After[1].Text)
		}
	}
	if text := strings.Join(rows, "+"); text != "" && tx.Again {
		r.passed = append(r.passed, "*"+text)
	} else if text != "" {
		r.passed = append(r.passed, text)
	}
	return nil
}

// play is one Read. It runs each step when the reader has caught up with the one before.
func (r *liveRig) play(steps ...func()) error {
	var goal source.SCN
	return r.read(func(tx source.Transaction) bool {
		if goal == 0 {
			goal = r.scn()
		}
		if tx.Through < goal {
			return false
		} else if len(steps) == 0 {
			return true
		}
		steps[0]()
		steps, goal = steps[1:], r.scn()
		return false
	})
}

func (r *liveRig) catchUp(steps ...func()) { r.Helper(); r.ok(r.play(steps...)) }

// readFor is one Read that lasts so long.
func (r *liveRig) readFor(d time.Duration) {
	r.Helper()
	began := time.Now()
	r.ok(r.read(func(source.Transaction) bool { return time.Since(began) >= d }))
}

// expect checks what has been passed since the last call.
func (r *liveRig) expect(want string) {
	r.Helper()
	if got := strings.Join(r.passed, " "); got != want {
		r.Errorf("passed %q, want %q", got, want)
	}
	r.passed = nil
}

// expectRows is expect without the discoveries.
func (r *liveRig) expectRows(want string) {
	r.Helper()
	r.passed = strings.Fields(strings.ReplaceAll(strings.Join(r.passed, " "), "found", ""))
	r.expect(want)
}

func (r *liveRig) expectError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("got the error %v, want %q in it", err, part)
		}
	}
}

func (r *liveRig) rewind(to source.SCN) error {
	position, err := r.live.Rewind(r.Context(), r.position, to)
	if err == nil {
		r.position = position
	}
	return err
}
