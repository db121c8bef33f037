package logminer

import (
	"cmp"
	"errors"
	"iter"
	"log/slog"
	"regexp"
	"slices"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A dictionary answers what the redo and our own history leave open.
type dictionary interface {
	// table returns the captured table of a record whose object id is not in
	// the catalog, or nil. traced is false if it cannot tell whose the row is.
	table(r *record) (t *schema.Table, problem error, traced bool, err error)
	// slot returns the present position of a column of t, or 0.
	slot(t *schema.Table, column string) (int, error)
	// refine is source.DDL's Refine.
	refine(t *schema.Table) (exists bool, err error)
	// describe is the Describe of a DDL record.
	describe(r *record) (*source.Found, error)
}

// A lookupError is the dictionary's failure, which is no fault of the table.
type lookupError struct{ error }

func (e lookupError) Unwrap() error { return e.error }

// A decoder turns committed transactions into changes, by the definitions in
// force at their commit.
type decoder struct {
	db         database
	tables     source.Catalog
	captured   filter.Tables
	dictionary dictionary
	log        *slog.Logger

	// orphans are the dropped segments whose rows were passed over, as nothing
	// tells whose they were. The slice is shared with positions: never modify it.
	orphans []int64

	parser  redoParser
	layouts map[int64]layout
	// byPosition and fetch are findings about the record in hand: that a column
	// was found by its place in the row, and which new values it leaves open.
	byPosition bool
	fetch      []int
}

func newDecoder(tables source.Catalog, captured filter.Tables, log *slog.Logger) *decoder {
	return &decoder{tables: tables, captured: captured, log: cmp.Or(log, slog.Default()), layouts: map[int64]layout{}}
}

// transaction prepares a committed transaction for publishing.
func (d *decoder) transaction(tx *transaction, commit *record, position any) source.Transaction {
	user := commit.user
	if user == "" || user == "UNKNOWN" {
		user = tx.user
	}
	return source.Transaction{
		ID: tx.xid, SCN: commit.scn, Time: commit.time, User: user,
		Connector: "oracle", Database: d.db.Name, Container: d.db.PDB, Changes: d.changes(tx), Position: position,
		Replicated: tx.replicated,
	}
}

// changes streams a transaction. The same records always give the same changes.
func (d *decoder) changes(tx *transaction) iter.Seq2[source.Change, error] {
	changes := func(yield func(untangle.Change, error) bool) {
		pass := func(c untangle.Change) error {
			if !yield(c, nil) {
				return errEnough
			}
			return nil
		}
		// Rows are decoded only as far as the next DDL, which changes the catalog.
		for _, span := range tx.runs() {
			err := d.rows(tx, span, pass)
			if err == nil && span.ddl != nil {
				err = pass(untangle.Change{Change: d.ddl(span.ddl)})
			}
			if err != nil {
				_ = errors.Is(err, errEnough) || yield(untangle.Change{}, err)
				return
			}
		}
	}
	if tx.leavesKeys {
		return untangle.Changes(tx.store.Store, changes)
	}
	return func(yield func(source.Change, error) bool) {
		changes(func(c untangle.Change, err error) bool { return yield(c.Change, err) })
	}
}

var errEnough = errors.New("no more changes are wanted")

func (d *decoder) ddl(r *record) source.Change {
	if slices.Contains(d.orphans, r.object) { // so that was a whole table, and not one of ours
		d.orphans = slices.DeleteFunc(slices.Clone(d.orphans), func(id int64) bool { return id == r.object })
	}
	return source.Change{SCN: r.scn, DDL: &source.DDL{
		Text: r.sql, Name: schema.Name{Owner: cmp.Or(r.name.Owner, r.user), Table: r.name.Table}, Object: r.object,
		Recursive: recursive.MatchString(r.info), Refine: d.dictionary.refine, Untraced: d.orphans,
		Describe: func() (*source.Found, error) { return d.dictionary.describe(r) },
	}}
}

// recursive matches the INFO of a statement that is nested in another, but not by PL/SQL.
var recursive = regexp.MustCompile(`PlSql=0 RecDep=[1-9]`)

// rows passes on what is left of a run's changes once its undo has been applied.
func (d *decoder) rows(tx *transaction, span run, pass func(untangle.Change) error) error {
	rolledBack := &rollback{}
	if tx.undone > 0 {
		var err error
		rolledBack, err = d.matchUndo(tx, span)
		if err != nil {
			return err
		}
	}
	// One problem stops or re-syncs a table, which settles the rest.
	troubled := map[schema.Name]bool{}
	report := func(c untangle.Change) error {
		if troubled[c.Table.Name] {
			return nil
		}
		troubled[c.Table.Name] = true
		return pass(c)
	}
	for _, c := range rolledBack.problems {
		if err := report(untangle.Change{Change: c}); err != nil {
			return err
		}
	}
	a := assembler{decoder: d, emit: func(s *statement) error {
		if s.Problem == nil {
			s.Doubted = s.Doubted || rolledBack.doubts(s)
			return pass(s.Change)
		}
		switch layout := d.layout(s.Table); {
		case span.ddl != nil && s.segment.sameSegment(span.ddl):
			return nil // the DDL's own work on the rows, which its event stands for
		case s.segment.op.isPiece() && layout.hasLarge && !layout.needsLarge:
			return nil
		}
		return report(s.Change)
	}}
	var n int64
	for r, err := range tx.records(span) {
		switch {
		case err != nil:
		case r.undo || rolledBack.undone.has(n):
			err = a.skip(r)
		default:
			err = a.take(n, r)
		}
		if err != nil {
			return err
		}
		n++
	}
	return a.close()
}

// maxOrphans bounds a position's size. One orphan is enough to be cautious.
const maxOrphans = 100

// tableOf returns a record's captured table, or nil. It goes by object id
// where it can, since the record bears the name of the time of mining.
func (d *decoder) tableOf(r *record) (t *schema.Table, problem, err error) {
	if oranames.IsOurs(r.name) {
		return nil, nil, nil
	}
	if t := d.tables.Object(r.object); t != nil {
		return t, nil, nil
	}
	t, problem, traced, err := d.dictionary.table(r)
	if err == nil && !traced && len(d.orphans) < maxOrphans && !slices.Contains(d.orphans, r.object) {
		d.log.Info("passing over the rows of a dropped segment that no captured table is known to have had",
			"object", r.object, "scn", r.scn)
		d.orphans = append(slices.Clip(d.orphans), r.object)
	}
	return t, problem, err
}
