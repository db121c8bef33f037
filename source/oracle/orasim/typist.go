package orasim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A typist writes DDL. The zero typist is tidy. One with dice varies letter
// case, quoting, qualification, spacing and comments, as people do.
type typist struct {
	dice dice
	// countsChars is set in a session whose NLS_LENGTH_SEMANTICS is CHAR.
	countsChars bool
}

// CountingCharacters returns the container as a session has it whose NLS_LENGTH_SEMANTICS
// is CHAR. Its DDL leaves that unit out.
func (c *Container) CountingCharacters() *Container {
	session := *c
	session.typist.countsChars = true
	return &session
}

func (ty typist) sometimes(n int) bool { return ty.dice.Rand != nil && ty.dice.oneIn(n) }

// sprintf fills in a template of keywords, each of whose blanks may become
// any white space or comment.
func (ty typist) sprintf(template string, args ...any) string {
	if ty.sometimes(2) {
		template = strings.ToLower(template)
	}
	var b strings.Builder
	for i, word := range strings.Split(template, " ") {
		switch {
		case i == 0:
		case ty.sometimes(8):
			b.WriteString(pick(ty.dice, "\n", "\n    ", "  ", "\t",
				" /* it's agreed; (see notes) */ ", " -- don't drop \"this\", yet\n"))
		default:
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return fmt.Sprintf(b.String(), args...)
}

// either returns the usual wording, or at times the other.
func (ty typist) either(usual, other string) string {
	if ty.sometimes(2) {
		return other
	}
	return usual
}

var (
	plainName     = regexp.MustCompile(`^[A-Z][A-Z0-9_$#]*$`)
	reservedWords = strings.Fields(`ACCESS ADD ALL ALTER AND ANY AS ASC AUDIT BETWEEN BY CHAR CHECK CLUSTER
		COLUMN COMMENT COMPRESS CONNECT CREATE CURRENT DATE DECIMAL DEFAULT DELETE DESC DISTINCT DROP ELSE
		EXCLUSIVE EXISTS FILE FLOAT FOR FROM GRANT GROUP HAVING IDENTIFIED IMMEDIATE IN INCREMENT INDEX INITIAL
		INSERT INTEGER INTERSECT INTO IS LEVEL LIKE LOCK LONG MAXEXTENTS MINUS MLSLABEL MODE MODIFY NOAUDIT
		NOCOMPRESS NOT NOWAIT NULL NUMBER OF OFFLINE ON ONLINE OPTION OR ORDER PCTFREE PRIOR PUBLIC RAW RENAME
		RESOURCE REVOKE ROW ROWID ROWNUM ROWS SELECT SESSION SET SHARE SIZE SMALLINT START SUCCESSFUL SYNONYM
		SYSDATE TABLE THEN TO TRIGGER UID UNION UNIQUE UPDATE USER VALIDATE VALUES VARCHAR VARCHAR2 VIEW
		WHENEVER WHERE WITH`)
)

func quoteName(name string) string { return `"` + name + `"` }

func (ty typist) name(name string) string {
	if !plainName.MatchString(name) || slices.Contains(reservedWords, name) || ty.sometimes(5) {
		return quoteName(name)
	}
	return ty.either(name, strings.ToLower(name))
}

func (ty typist) names(names []string) string {
	typed := make([]string, len(names))
	for i, name := range names {
		typed[i] = ty.name(name)
	}
	return strings.Join(typed, ", ")
}

func (ty typist) object(owner, name string) string {
	return ty.either(ty.name(owner)+"."+ty.name(name), ty.name(name))
}

func (ty typist) table(d *definition) string { return ty.object(d.owner, d.name) }

func (ty typist) alter(d *definition, template string, args ...any) string {
	return ty.sprintf("ALTER TABLE %s "+template, append([]any{ty.table(d)}, args...)...)
}

// typeName at times leaves out the precisions that are Oracle's defaults.
func (ty typist) typeName(t Type) string {
	text := t.String()
	switch {
	case ty.countsChars && (t.family == char || t.family == varchar2):
		text = when(t.inChars, strings.Replace(text, " CHAR)", ")", 1), strings.Replace(text, ")", " BYTE)", 1))
	case !ty.sometimes(3):
	case t.isTime() || t == Float(126) || t == IntervalYM(2) || t == IntervalDS(2, 6):
		text = strings.NewReplacer("(6)", "", "(126)", "").Replace(text)
		if t.isInterval() {
			text = strings.Replace(text, "(2)", "", 1)
		}
	case t.family == varchar2 && !t.inChars:
		text = strings.Replace(text, ")", " BYTE)", 1)
	case t.family == number:
		text = fmt.Sprintf("NUMBER (%d, %d)", t.size, t.scale)
	}
	return ty.either(text, strings.ToLower(text))
}

func (ty typist) column(c column) string {
	text := ty.name(c.Name) + " " + ty.typeName(c.Type)
	if c.defaultText != "" {
		text += ty.sprintf(" DEFAULT %s", c.defaultText)
	}
	if c.NotNull {
		text += ty.notNull(c.Column)
	}
	return text
}

func (ty typist) notNull(c Column) string {
	if c.NotNullName == "" {
		return ty.sprintf(" NOT NULL")
	}
	return ty.sprintf(" CONSTRAINT %s NOT NULL", ty.name(c.NotNullName))
}

func (ty typist) key(k Key) string {
	text := ty.sprintf("PRIMARY KEY (%s)", ty.names(k.Columns))
	if k.Unique {
		text = ty.sprintf("UNIQUE (%s)", ty.names(k.Columns))
	}
	if k.Name != "" {
		text = ty.sprintf("CONSTRAINT %s %s", ty.name(k.Name), text)
	}
	if k.Deferrable {
		text += ty.sprintf(" DEFERRABLE INITIALLY DEFERRED")
	}
	return text
}

func (ty typist) partition(p Partition) string {
	if p.Below == "" {
		return ty.sprintf("PARTITION %s VALUES LESS THAN (MAXVALUE)", ty.name(p.Name))
	}
	return ty.sprintf("PARTITION %s VALUES LESS THAN (%s)", ty.name(p.Name), p.Below)
}

func (ty typist) logGroup(level Logging) string {
	if level == PrimaryKey {
		return ty.sprintf("SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS")
	}
	return ty.sprintf("SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
}
