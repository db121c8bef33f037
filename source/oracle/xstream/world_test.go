package xstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const (
	password    = "p@ss/w0rd"
	idleTimeout = 2 * time.Millisecond
	// patience only ends a test that has gone wrong.
	patience = 90 * time.Second
)

// The simulator drops connections by dice, for some seeds nearly twenty in a row.
// Time cures none of that, and the usual waits would add up to more than patience.
func init() { retry.LongestDelay = 100 * time.Millisecond }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// A world is a simulated database with the outbound server OUT and the table APP.T.
type world struct {
	*testing.T
	db     *orasim.DB
	server *orasim.Outbound
	pdb    string
	tables filter.Tables
	log    *slog.Logger
	logged logBuffer
	marks  int
}

type logBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) { b.Lock(); defer b.Unlock(); return b.text.Write(p) }
func (b *logBuffer) String() string              { b.Lock(); defer b.Unlock(); return b.text.String() }

var keyed = orasim.Spec{Keys: []orasim.Key{{Columns: []string{"ID"}}}, Columns: []orasim.Column{
	{Name: "ID", Type: orasim.Integer}, {Name: "BODY", Type: orasim.CLOB},
}}

func newWorld(t *testing.T, options orasim.Options, schemas ...string) *world {
	w := &world{T: t, db: orasim.New(options)}
	if options.CDB {
		w.pdb = orasim.FirstPDB
	}
	var err error
	w.tables, err = filter.ParseTables("APP.*,HR.*")
	check(t, err)
	w.log = slog.New(slog.NewTextHandler(&w.logged, nil))
	t.Cleanup(func() {
		if text := w.logged.String(); t.Failed() || strings.Contains(text, password) {
			t.Errorf("the log:\n%s", text[max(0, len(text)-3000):])
		}
	})
	w.ddl(w.db.CreateTable("APP.T", keyed))
	w.ddl(w.db.CreateTable("APP.MARKS", orasim.Spec{Columns: keyed.Columns[:1]}))
	w.server = w.db.CreateOutbound("OUT", schemas...)
	return w
}

func (w *world) ddl(_ string, err error) { w.Helper(); check(w.T, err) }

// commit runs a transaction, and returns its SCN.
func (w *world) commit(work func(*orasim.Tx) error) source.SCN {
	w.Helper()
	tx := w.db.Begin()
	check(w.T, work(tx))
	check(w.T, tx.Commit())
	return source.SCN(w.db.SCN())
}

func (w *world) insert(ids ...int) source.SCN {
	w.Helper()
	return w.commit(func(tx *orasim.Tx) (err error) {
		for _, id := range ids {
			err = errors.Join(err, tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(id)}))
		}
		return err
	})
}

func (w *world) reader(start source.SCN) *Reader {
	a, err := parseAddress("oracle+xstream://redoline:p%40ss%2Fw0rd@127.0.0.1/SIM?server=out&pdb=" + w.pdb)
	check(w.T, err)
	a.connector = w.db
	r := newReader(Config{Tables: w.tables, Start: start, SpillDir: w.TempDir(), Log: w.log}, a, attacherOf(w.T, w.db, a))
	r.checkEvery, r.busyTries = 20*time.Millisecond, 3
	return r
}

// started returns a client that has read up to now.
func (w *world) started() *client {
	c := newClient(w.T, w, w.reader(0))
	c.read()
	return c
}

// A client stands for the source task. It keeps the catalog as that does, and the position.
type client struct {
	*world
	reader   source.Reader
	position json.RawMessage
	catalog  source.Catalog
	feed     func(source.Transaction) error
	// finish returns the DDL events.
	finish func() source.Rehearsal
	// unstored stands for a Kafka that commits nothing.
	unstored bool
	// drawn, if set, is called for each change.
	drawn func(source.Change)
}

type readerFunc func(source.Catalog, func(source.Transaction) error)

func (f readerFunc) Read(_ context.Context, _ json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	f(tables, publish)
	return nil
}

func newClient(t *testing.T, w *world, r source.Reader) *client {
	c := &client{world: w, reader: r}
	ready, over, result := make(chan bool), make(chan bool), make(chan source.Rehearsal, 1)
	go func() {
		config := source.Config{Prefix: "p", Tables: w.tables, SkipSnapshot: true, Log: w.log}
		reader := readerFunc(func(tables source.Catalog, publish func(source.Transaction) error) {
			c.catalog, c.feed = tables, publish
			close(ready)
			<-over
		})
		rehearsal, _ := source.Rehearse(t.Context(), config, nil, reader)
		result <- rehearsal
	}()
	<-ready
	c.finish = sync.OnceValue(func() source.Rehearsal { close(over); return <-result })
	t.Cleanup(func() { c.finish() })
	return c
}

// A passed is a transaction with its changes.
type passed struct {
	source.Transaction
	changes []source.Change
}

type history []passed

// String has the rows, statements and problems, with a bar between transactions.
func (h history) String() string {
	var transactions []string
	for _, tx := range h {
		if text := tx.String(); text != "" {
			transactions = append(transactions, text)
		}
	}
	return strings.Join(transactions, " | ")
}

func (tx passed) String() string {
	var lines []string
	for _, c := range tx.changes {
		if c.Found == nil && (c.Table == nil || c.Table.Name.Table != "MARKS") {
			lines = append(lines, map[bool]string{true: "again "}[tx.Again]+describe(c))
		}
	}
	return strings.Join(lines, ", ")
}

func describe(c source.Change) string {
	switch {
	case c.DDL != nil:
		return c.DDL.Text
	case c.Problem != nil:
		return c.Table.Name.Table + ": " + c.Problem.Error()
	}
	image := func(row schema.Row) (texts []string) {
		for _, v := range row {
			texts = append(texts, map[schema.State]string{schema.Null: "NULL", schema.Unknown: "?", schema.Known: v.Text}[v.State])
		}
		return texts
	}
	text := fmt.Sprintf("%s %c %v %v", c.Table.Name.Table, c.Row.Op, image(c.Row.Before), image(c.Row.After))
	if len(c.Fetch) > 0 {
		text += fmt.Sprint(" fetch ", c.Fetch)
	}
	return text
}

var errEnough = errors.New("enough")

// until runs one Read, which ends after the transaction for which enough holds.
func (c *client) until(enough func(passed) bool) (h history, err error) {
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	defer cancel()
	err = c.reader.Read(ctx, c.position, c.catalog, func(tx source.Transaction) (err error) {
		position, err := json.Marshal(tx.Position)
		check(c.T, err)
		got := passed{Transaction: tx}
		tx.Again = false // the rehearsal has been told of no rewind, and would have the reader pass over every table
		if tx.Changes != nil {
			tx.Changes = c.recordChanges(tx.Changes, &got)
		}
		if err := c.feed(tx); err != nil {
			return err
		}
		h, c.position = append(h, got), position
		if tx.Stored != nil && !c.unstored {
			tx.Stored()
		}
		if enough(got) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return h, nil
	}
	return h, err
}

// recordChanges adds each change to got as it is drawn, and passes on only errors and changes that are not rows.
func (c *client) recordChanges(changes iter.Seq2[source.Change, error], got *passed) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for change, err := range changes {
			got.changes = append(got.changes, change)
			if c.drawn != nil {
				c.drawn(change)
			}
			if (err != nil || change.Row.Op == 0) && !yield(change, err) {
				return
			}
		}
	}
}

// tryRead reads all that has been committed. It commits a mark of its own, to know the end by.
func (c *client) tryRead() (history, error) {
	var mark string
	commit := func() {
		c.marks++
		mark = strconv.Itoa(c.marks)
		c.db.SCN() // no later commit goes before this
		c.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.MARKS", orasim.Values{"ID": mark}) })
	}
	if c.position != nil {
		commit()
	}
	return c.until(func(tx passed) bool {
		if mark == "" {
			commit()
		}
		return len(tx.changes) == 1 && describe(source.Change{Table: &schema.Table{}, Row: tx.changes[0].Row}) == " c [] ["+mark+"]"
	})
}

func (c *client) read() history {
	c.Helper()
	h, err := c.tryRead()
	check(c.T, err)
	return h
}

func (c *client) want(want string) history {
	c.Helper()
	h := c.read()
	if h.String() != want {
		c.Fatalf("got  %s\nwant %s", h, want)
	}
	return h
}

func (readerFunc) Dialect() source.Dialect { return interpret.Dialect() }
