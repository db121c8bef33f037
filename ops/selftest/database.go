package selftest

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/source"
)

// A Database is an Oracle or a Postgres. It serves one Run.
type Database interface {
	scenarios() []scenario

	// inspect changes nothing. It fails with ErrRefused unless the schema is empty and the logins have their rights.
	inspect(ctx context.Context, prefix string) (*site, error)
	// setUp makes what all scenarios share, and tearDown removes as much of that as lies outside the schema.
	setUp(ctx context.Context) error
	tearDown(ctx context.Context) error
	close()

	// open returns a source's parts. It connects to nothing.
	open(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, source.Scanner, error)
	// heartbeat makes the log move, where the source is slow to be sure of one that stands still.
	heartbeat(ctx context.Context) error
	// connect returns a new session that may write, in which a bare name is one of the schema.
	connect() *session

	// create returns the statements that make a table, and let it be captured.
	create(t definition) []string
	// admit returns those that let a table be captured that was made in another way.
	admit(table string) []string
	// bind fills a statement's question marks with texts and bytes of any length.
	bind(statement string, values []any) (string, []any)
	// excuse returns how the edition, the set-up or the rights explain a statement's error, or nothing if they do not.
	excuse(err error) string

	// columns returns those of each table whose name has the prefix, in their order.
	columns(ctx context.Context, prefix string) (map[string][]column, error)
	// dropTables removes all that has the prefix from the schema, for good.
	dropTables(ctx context.Context, prefix string) error
}

// scenarioTables follows a run's prefix in the name of each scenario's table, and of no other.
const scenarioTables = "??_"

// A definition is a table to create.
type definition struct {
	name, columns string
	// storage follows the list of columns.
	storage string
	// keyOnly asks for an update to be logged with its key and changed columns alone.
	keyOnly bool
}

// A column is one that a table has in the database's catalog.
type column struct {
	// name is in lower case, and dataType as the catalog has it.
	name, dataType string
}

// A site is what inspect has found.
type site struct {
	version, charset, reader string
	schema                   string
	// fold gives a bare name the letter case of the catalog.
	fold func(string) string
	// isUnicode is set if every character fits an ordinary string.
	isUnicode bool
	// snapshotsNewTables is set if the log does not tell of a new table, so that its first rows are read from it.
	snapshotsNewTables bool
	// private holds the names of logins and hosts, which a bug report must not show.
	private []string
}

func (s *site) describe() string {
	return fmt.Sprintf("%s, in %s, read through %s.", s.version, s.charset, s.reader)
}

// tables returns the set of the schema's tables that have a prefix, in which ? is any character.
func (s *site) tables(prefix string) filter.Tables {
	tables, _ := filter.ParseTables(fmt.Sprintf(`"%s"."%s*"`, s.schema, s.fold(prefix))) // schemaName has vouched for it
	return tables
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,29}$`)

// schemaName reads a name as SQL reads one without quotes.
func schemaName(given string, fold func(string) string) (string, error) {
	if !plainName.MatchString(given) {
		return "", refusef("the schema's name must be a letter and up to 29 more letters, digits and underscores, and not %q", given)
	}
	return fold(given), nil
}

func errNotEmpty(schema string, objects [][]string) error {
	var names []string
	for _, object := range objects {
		names = append(names, strings.Join(object, " "))
	}
	return refusef("the schema %s is not empty, and has been left alone: it holds %s; "+
		"name a scratch schema, as docs/selftest.md shows", schema, report.List(names))
}

var errOtherDatabase = refusef("REDOLINE_SELFTEST_LOGIN leads to another database than the one that REDOLINE_SOURCE captures; correct it")

// errLacks gives a cause, and the statements that mend it.
func errLacks(cause string, statements ...string) error {
	return refusef("%s\n\n%s\n", cause, strings.Join(statements, "\n"))
}

// errUnready returns the items on which redoline check would fail, or nil.
func errUnready(checked *report.Report) error {
	var failed report.Report
	var causes []string
	for _, item := range checked.Items {
		if item.Status == report.Failed {
			failed.Items = append(failed.Items, item)
			causes = append(causes, item.Name+": "+item.Detail)
		}
	}
	if causes == nil {
		return nil
	}
	return refusef("the source is not ready to be captured.\n\n%s", strings.TrimSpace(strings.Join(causes, "\n")+"\n\n"+failed.Script()))
}
