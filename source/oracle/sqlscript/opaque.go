package sqlscript

import (
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
)

var (
	// sqlVerbs begin Oracle's statements, but for those that run PL/SQL.
	sqlVerbs = strings.Fields("ADMINISTER ALTER ANALYZE ASSOCIATE AUDIT COMMENT COMMIT CREATE DELETE DISASSOCIATE DROP EXPLAIN FLASHBACK " +
		"GRANT INSERT LOCK MERGE NOAUDIT PURGE RENAME REVOKE ROLLBACK SAVEPOINT SELECT SET TRUNCATE UPDATE WITH")
	// harmless begin the statements of PL/SQL that run no DDL.
	harmless = strings.Fields("BEGIN COMMIT DELETE ELSE ELSIF END EXCEPTION EXIT FOR IF INSERT LOOP MERGE NULL RAISE RETURN ROLLBACK " +
		"SAVEPOINT SELECT UPDATE WHEN WHILE DBMS_OUTPUT DBMS_STATS RAISE_APPLICATION_ERROR")
	// openers are followed by a statement of PL/SQL.
	openers = strings.Fields("; BEGIN THEN ELSE LOOP")
)

// whyOpaque returns why a statement may run DDL that its text does not show, or nothing.
func whyOpaque(text string) string {
	const runsCode = "it runs PL/SQL; any DDL of that is replicated too, but cannot be explained here"
	tokens, _ := sqltoken.All(text) // the splitter has reported what is never closed
	tokens = slices.DeleteFunc(tokens, func(t sqltoken.Token) bool { return t.Kind == sqltoken.Comment })
	switch first := tokens[0]; {
	case first.Is("DECLARE"), first.Is("<"):
		return runsCode
	case first.Is("BEGIN"), first.Is("CALL"), first.Kind == sqltoken.Word && strings.HasPrefix(first.Text, "EXEC"):
		if callsOut(tokens[1:]) {
			return runsCode
		}
	case first.Kind == sqltoken.Word && !slices.ContainsFunc(sqlVerbs, first.Is):
		return "it is no statement of Oracle's, and as a client's command it may run DDL"
	}
	return ""
}

// callsOut reports whether any of some statements of PL/SQL is not known to be harmless.
func callsOut(tokens []sqltoken.Token) bool {
	for i, t := range tokens {
		begins := i == 0 || slices.ContainsFunc(openers, tokens[i-1].Is)
		if begins && !t.Is(";") && !slices.ContainsFunc(harmless, t.Is) {
			return true
		}
	}
	return false
}
