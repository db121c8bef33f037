package explain

import (
	"strings"

	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// ReadScript reads the script to explain, with the files that it includes. owner is
// the user who runs it, spelled as in SQL. It may be empty if Source captures just one.
func (r *Run) ReadScript(path, owner string) (err error) {
	r.File = path
	r.Script, err = sqlscript.Read(path, r.scriptOwner(owner))
	return err
}

// ReadTables reads a script that defines the tables as they are at first. owner is as for ReadScript.
func (r *Run) ReadTables(path, owner string) (err error) {
	r.Tables, err = sqlscript.Tables(path, r.scriptOwner(owner))
	return err
}

// scriptOwner returns the owner as the catalog spells it.
func (r *Run) scriptOwner(given string) string {
	captured := r.Source.Rules.With(r.Source.Tables).Tables().Owners()
	if given == "" && len(captured) == 1 {
		return captured[0]
	}
	if unquoted := strings.Trim(given, `"`); unquoted != given {
		return unquoted
	}
	return strings.ToUpper(given)
}
