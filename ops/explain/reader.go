package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// A reader is a source.Reader of the script. It fills in the steps that need no rehearsal.
type reader struct {
	Run
	captured filter.Tables
	steps    []Step
}

// Dialect is Oracle's, as the statements to explain are.
func (*reader) Dialect() source.Dialect { return interpret.Dialect() }

func (r *reader) Read(_ context.Context, _ json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	var found []source.Change
	for _, t := range r.Tables {
		if r.captured.Match(t.Name) {
			found = append(found, source.Change{Found: &source.Found{Table: t}})
		}
	}
	if err := publish(transactionOf(found...)); err != nil {
		return err
	}
	for i, piece := range r.Script {
		statement, err := r.screen(&r.steps[i], piece, tables)
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", piece.File, piece.Line, err)
		}
		if statement == nil {
			continue
		}
		if err := publish(transactionOf(source.Change{SCN: source.SCN(i + 1), DDL: statement})); err != nil {
			return err
		}
	}
	return nil
}

func transactionOf(changes ...source.Change) source.Transaction {
	return source.Transaction{Changes: func(yield func(source.Change, error) bool) {
		for _, c := range changes {
			if !yield(c, nil) {
				return
			}
		}
	}}
}

var notDDL = strings.Fields("SELECT WITH INSERT UPDATE DELETE MERGE CALL EXPLAIN LOCK COMMIT ROLLBACK SAVEPOINT SET BEGIN")

// screen begins the step of a piece of the script. It returns the DDL to rehearse, or nil if the step is complete.
func (r *reader) screen(step *Step, piece sqlscript.Statement, tables source.Catalog) (*source.DDL, error) {
	s, err := ddl.Parse(piece.Text, piece.Owner)
	*step = Step{Line: piece.Line, Statement: s.Text, Result: NotDDL}
	if piece.File != r.File {
		step.File = piece.File
	}
	changesTable := s.ObjectType == "TABLE" && s.Operation != "CREATE" && s.Operation != "RENAME" && s.Effect != ddl.Restore
	switch {
	case piece.Opaque != "":
		step.undecided(piece.Opaque)
	case piece.Command != "":
	case errors.Is(err, ddl.ErrUnclear) && s.ObjectType != "TABLE":
		step.undecided(err.Error())
	case s.Operation == "" || err != nil && s.Name.Table == "":
		return nil, cmp.Or(err, ddl.ErrUnclear)
	case slices.Contains(notDDL, s.Operation):
	case !utf8.ValidString(piece.Text):
		return nil, sqlscript.ErrNotUTF8
	case s.Name.Owner == "" && (s.ObjectType == "TABLE" || s.Base.Table != ""):
		return nil, fmt.Errorf("%s has no owner; give --owner, or begin the script with ALTER SESSION SET CURRENT_SCHEMA = OWNER",
			s.Name.Table)
	case changesTable && r.captured.Match(s.Name) && tables.Named(s.Name) == nil:
		step.undecided(fmt.Sprintf("there is no definition of %s; give --schema a script that has its CREATE TABLE", s.Name))
	default:
		if err == nil && r.captured.Match(s.Name) {
			if reason := doubt(s, tables.Named(s.Name)); reason != "" {
				step.undecided(reason)
				return nil, nil
			}
		}
		name := schema.Name{Owner: cmp.Or(piece.Owner, s.Name.Owner), Table: s.Name.Table}
		return &source.DDL{Text: piece.Text, Name: name}, nil
	}
	return nil, nil
}

// doubt says why a statement's effect on a captured table cannot be known here, where
// a running source would have the catalog or never meet it. It is empty if that can be known.
func doubt(statement ddl.Statement, before *schema.Table) string {
	creates := statement.Effect == ddl.Create && before == nil
	alters := statement.Effect == ddl.Alter && before != nil
	if !creates && !alters {
		return ""
	}
	_, err := statement.Apply(before)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ddl.ErrUnclear):
		return err.Error() + ". The source will read the catalog, and takes a snapshot if the table has rows or has changed again by then"
	}
	return err.Error() + ". Oracle will refuse this, unless the table differs from its definition here"
}
