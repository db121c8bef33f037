package filter

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// The statements that can be replicated.
var (
	operations  = []string{"CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "FLASHBACK", "GRANT", "REVOKE", "COMMENT"}
	objectTypes = []string{
		"TABLE", "COLUMN", "INDEX", "TRIGGER", "VIEW", "MATERIALIZED VIEW", "MATERIALIZED VIEW LOG", "SEQUENCE", "SYNONYM", "CLUSTER",
		"FUNCTION", "PROCEDURE", "PACKAGE", "PACKAGE BODY", "TYPE", "TYPE BODY", "USER", "ROLE", "TABLESPACE",
	}
)

// A subject is a statement as the clauses see it.
type subject struct {
	ddl.Statement
	scope     Scope
	container string
	// names are all that OBJNAME may match, as the target has them.
	names []schema.Name
	// code and comments are the two parts of the text, folded.
	code, comments string
}

// isOperation counts a rename as both RENAME and ALTER, however it is written.
func (s *subject) isOperation(operation string) bool {
	renames := s.NewName.Table != "" && s.Operation != "FLASHBACK"
	return s.Operation == operation || renames && (operation == "RENAME" || operation == "ALTER")
}

// isType counts a body as its package or type, and a column as its table.
func (s *subject) isType(kind string) bool {
	return s.ObjectType == kind || s.ObjectType == kind+" BODY" || s.ObjectType == "COLUMN" && kind == "TABLE"
}

func (s *subject) replicable() bool {
	switch s.Operation {
	case "GRANT", "REVOKE":
		return true
	case "FLASHBACK": // to an SCN, it logs its rows
		return s.Effect == ddl.Restore
	}
	return slices.Contains(operations, s.Operation) && (slices.Contains(objectTypes, s.ObjectType) || s.Operation == "RENAME")
}

var replicatorsMark = regexp.MustCompile(`\b(REDOLINE|GOLDENGATE)_DDL_REPLICATION\b`)

var blanks = regexp.MustCompile(`[\s\p{Z}]+`)

// fold makes a search blind to letter case and to how white space is laid out.
func fold(text string) string { return blanks.ReplaceAllString(strings.ToUpper(text), " ") }

// splitComments returns a statement without its comments, and the comments. If hints is set, hints stay in the statement.
func splitComments(text string, hints bool) (code, comments string) {
	var in, out strings.Builder
	tokens, _ := sqltoken.All(text)
	at := 0
	for _, t := range tokens {
		if t.Kind == sqltoken.Comment && (!hints || !strings.HasPrefix(text[t.Pos+2:], "+")) {
			in.WriteString(text[at:t.Pos] + " ")
			out.WriteString(text[t.Pos:t.End] + " ")
			at = t.End
		}
	}
	return strings.TrimSpace(in.String() + text[at:]), out.String()
}

func containsWord(text, word string) bool {
	inName := func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$#", r)
	}
	for at := 0; word != ""; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			return false
		}
		at += i
		if !inName(utf8.DecodeLastRuneInString(text[:at])) && !inName(utf8.DecodeRuneInString(text[at+len(word):])) {
			return true
		}
	}
	return true
}
