package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
)

// A Piece is one statement of a script.
type Piece struct {
	// Text runs from the statement's first word up to its terminator. A PL/SQL
	// block keeps its last semicolon.
	Text string
	// Line is where the statement starts, counted from 1.
	Line int
	// Command is set on one of the client's own commands, to its full name.
	// That of @ is START, and that of ! and $ is HOST. @@ has its own.
	Command string
}

// Split cuts a SQL*Plus or SQLcl script into statements.
//
// A statement ends at a semicolon or at a slash on a line of its own, and a
// PL/SQL block at the slash. Comments between statements are dropped, and so are
// the client's own commands: REM, PROMPT, SET, SPOOL, EXEC, @file and the like.
// Errors name the line.
func Split(script string) ([]Piece, error) {
	pieces, err := SplitWithCommands(script)
	return slices.DeleteFunc(pieces, func(p Piece) bool { return p.Command != "" }), err
}

// SplitWithCommands is Split, but keeps the client's commands.
func SplitWithCommands(script string) ([]Piece, error) {
	var pieces []Piece
	line, counted := 1, 0
	for at := 0; ; {
		first, err := sqltoken.Next(script, at)
		line, counted = line+strings.Count(script[counted:first.Pos], "\n"), first.Pos
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", line, err)
		case first.Kind == sqltoken.End:
			return pieces, nil
		case isComment(first) || first.Is(";") || first.Is("/"):
			at = first.End
			continue
		}
		if command := commandOf(script, first); command != "" {
			at = commandEnd(script, first)
			pieces = append(pieces, Piece{Text: strings.TrimSpace(script[first.Pos:at]), Line: line, Command: command})
			continue
		}
		at, err = statementEnd(script, first.Pos)
		if err != nil {
			return nil, err
		}
		if at-first.Pos > maxStatement {
			return nil, fmt.Errorf("line %d: %w", line, errTooLong)
		}
		pieces = append(pieces, Piece{Text: strings.TrimSpace(script[first.Pos:at]), Line: line})
	}
}

// commands are those of SQL*Plus and SQLcl, each with its shortest abbreviation.
var commands = map[string]string{
	"ACCEPT": "ACC", "BREAK": "BRE", "BTITLE": "BTI", "CLEAR": "CL", "COLUMN": "COL", "COMPUTE": "COMP",
	"CONNECT": "CONN", "DEFINE": "DEF", "DESCRIBE": "DESC", "DISCONNECT": "DISC", "EXECUTE": "EXEC", "EXIT": "EXIT",
	"HOST": "HO", "PASSWORD": "PASSW", "PAUSE": "PAU", "PRINT": "PRI", "PROMPT": "PRO", "QUIT": "QUIT",
	"REMARK": "REM", "REPFOOTER": "REPF", "REPHEADER": "REPH", "SHOW": "SHO", "SHUTDOWN": "SHUTDOWN", "SPOOL": "SPO",
	"START": "STA", "STARTUP": "STARTUP", "TIMING": "TIMI", "TTITLE": "TTI", "UNDEFINE": "UNDEF", "VARIABLE": "VAR",
	"WHENEVER": "WHENEVER", "COPY": "COPY", "GET": "GET", "RUN": "R", "SAVE": "SAV", "STORE": "STORE", "LIST": "L",
	"CD": "CD", "DATAPUMP": "DATAPUMP", "DP": "DP", "LB": "LB", "LIQUIBASE": "LIQUIBASE", "LOAD": "LOAD", "SCRIPT": "SCRIPT",
}

var sqlSettings = setOf("TRANSACTION ROLE CONSTRAINT CONSTRAINTS")

// commandOf returns the name of the client's command that begins with a token, or nothing.
func commandOf(script string, first sqltoken.Token) string {
	switch rest := script[first.Pos:]; {
	case strings.HasPrefix(rest, "@@"):
		return "@@"
	case first.Is("@"):
		return "START"
	case first.Is("!"), strings.HasPrefix(rest, "$"):
		return "HOST"
	case first.Is("SET"):
		setting := strings.TrimLeft(script[first.End:], " \t\r\n")
		second, _ := sqltoken.Next(setting[:min(len(setting), 32)], 0) // The rest need not be SQL.
		if !sqlSettings.has(second) {
			return "SET"
		}
	}
	for full, short := range commands {
		if first.Kind == sqltoken.Word && strings.HasPrefix(full, first.Text) && strings.HasPrefix(first.Text, short) {
			return full
		}
	}
	return ""
}

// commandEnd returns the end of a command's line, or of the last line that a
// hyphen continues it to.
func commandEnd(script string, first sqltoken.Token) int {
	end := lineEnd(script, first.End)
	for !strings.HasPrefix(first.Text, "REM") && end < len(script) &&
		strings.HasSuffix(strings.TrimRight(script[:end], " \t\r"), " -") {
		end = lineEnd(script, end+1)
	}
	return end
}

func lineEnd(script string, from int) int {
	if i := strings.IndexByte(script[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(script)
}

// A syntax says what ends a statement besides a slash.
type syntax int

const (
	plainSQL syntax = iota // a semicolon
	plSQL                  // nothing: its semicolons are its own
	foreign                // a semicolon before AS, after which the text is not SQL
)

// headAt returns a cursor over the first few words of a statement.
func headAt(script string, start int) *parser {
	head := &parser{}
	for at := start; len(head.tokens) < 8; {
		t, _ := sqltoken.Next(script, at) // statementEnd reports what is never closed.
		at = t.End
		if t.IsName() || t.Is("<") {
			head.tokens = append(head.tokens, t)
		} else if !isComment(t) {
			break
		}
	}
	return head
}

func syntaxOf(head *parser) syntax {
	if head.at("DECLARE", "BEGIN", "< <", "WITH FUNCTION", "WITH PROCEDURE") {
		return plSQL
	}
	if !head.accept("CREATE") {
		return plainSQL
	}
	for modifiers.has(head.peek(0)) {
		head.next()
	}
	switch {
	case head.at("FUNCTION", "PROCEDURE", "PACKAGE", "TRIGGER", "TYPE BODY"):
		return plSQL
	case head.at("JAVA", "MLE MODULE"):
		return foreign
	}
	return plainSQL
}

// statementEnd returns where the statement ends, before its terminator.
func statementEnd(script string, start int) (int, error) {
	kind := syntaxOf(headAt(script, start))
	var last sqltoken.Token
	for at := start; ; {
		t, err := sqltoken.Next(script, at)
		switch {
		case err != nil:
			return 0, fmt.Errorf("line %d: %w", lineOf(script, t.Pos), err)
		case t.Kind == sqltoken.End, t.Is("/") && aloneOnLine(script, t), t.Is(";") && kind != plSQL:
			return t.Pos, nil
		case t.Is("AS") && kind == foreign:
			return slashLine(script, t.End), nil
		case last.Is(";") && t.Kind == sqltoken.Word && isDDL(headAt(script, t.Pos)):
			return last.End, nil
		case !isComment(t):
			last = t
		}
		at = t.End
	}
}

// isDDL recognizes what cannot be a statement of PL/SQL. Within a block it shows
// that the block's slash is missing, and must not be swallowed.
func isDDL(head *parser) bool {
	return head.at("CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT ON", "TRUNCATE TABLE", "FLASHBACK TABLE") ||
		head.at("RENAME") && head.peek(2).Is("TO")
}

func aloneOnLine(script string, t sqltoken.Token) bool {
	before := strings.TrimRight(script[:t.Pos], " \t")
	after := strings.TrimLeft(script[t.End:], " \t\r")
	return strings.HasSuffix(before, "\n") && (after == "" || after[0] == '\n')
}

// slashLine returns the start of the next line that holds only a slash.
func slashLine(script string, from int) int {
	at := lineEnd(script, from)
	for line := range strings.Lines(script[at:]) {
		if strings.TrimSpace(line) == "/" {
			break
		}
		at += len(line)
	}
	return at
}
