package orasim

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const lobDeclarations = "DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6174); \n loc_b BLOB; \n buf_b RAW(6174); \n" +
	" loc_nc NCLOB; \n buf_nc NVARCHAR2(6174); \n e_len NUMBER; \nBEGIN\n"

const stringDeclarations = "DECLARE\n TempLob CLOB;\n buf_c   VARCHAR2(32767);\n Stmt    CLOB;\nBEGIN\n" +
	" DBMS_LOB.CreateTemporary(TempLob, FALSE);\n"

var lobSuffixes = map[family]string{clob: "c", nclob: "nc", blob: "b"}

// pieceRedo returns the SQL_REDO of a record that has a piece.
func (l *lens) pieceRedo(r *record, n naming) string {
	p := r.piece
	if r.op == opXMLWrite {
		return xmlRedo(p)
	}
	names, values := l.fields(r.def, []field{p.field}, n.raw)
	from := " from " + quoteName(n.owner) + "." + quoteName(n.name) + l.where(r, n)
	suffix := lobSuffixes[r.def.columns[p.slot].Type.family]
	var call string
	switch r.op {
	case opXMLBegin:
		return "XML DOC BEGIN:  select " + names[0] + from
	case opStringBegin:
		update := "update " + quoteName(n.owner) + "." + quoteName(n.name) + " set " + names[0] + " = :" + strings.Trim(names[0], `"`)
		return stringDeclarations + " Stmt := " + quote(update+l.where(r, n)+";") + ";"
	case opStringWrite:
		return stringRedo(r.def.columns[p.slot].Type, p.value, values[0], n.raw)
	case opLocator:
		return lobDeclarations + " select " + names[0] + " into loc_" + suffix + from + " for update;\n"
	case opWrite:
		call = fmt.Sprintf(" buf_%s := %s; \n dbms_lob.write(loc_%[1]s, %[3]d, %d, buf_%[1]s);\n", suffix, values[0], p.amount, p.offset)
	case opTrim:
		call = fmt.Sprintf(" dbms_lob.trim(loc_%s, %d);\n", suffix, p.amount)
	case opErase:
		call = fmt.Sprintf(" e_len := %d; \n dbms_lob.erase(loc_%s, e_len, %d);\n", p.amount, suffix, p.offset)
	default:
		return ""
	}
	if p.unlocated {
		return call + "END;"
	}
	return lobDeclarations + " select " + names[0] + " into loc_" + suffix + from + " for update;\n\n" + call + "END;"
}

// stringRedo spells a piece of a 32K string, whose apostrophes are not doubled.
func stringRedo(t Type, text, literal string, raw bool) string {
	buffer := when(t.isNational(), "buf_nc", "buf_c")
	if !raw {
		mark := when(t.isNational(), "''", "'")
		literal = mark + text + mark
	}
	return fmt.Sprintf("\n %s := %s; \n DBMS_LOB.WriteAppend(TempLob, LENGTH(%[1]s), %[1]s); \n ", buffer, literal)
}

// xmlRedo spells a piece as text if it is plain, and else in hex.
func xmlRedo(p *piece) string {
	text := string(BLOB.internalBytes(p.value, nil))
	if utf8.RuneCountInString(text) == len(text) && utf8.ValidString(text) {
		return fmt.Sprintf("XML_REDO := %s\n amount: %d", quote(text), p.amount)
	}
	return fmt.Sprintf("XML_REDO := HEXTORAW('%s'):%d", p.value, p.amount)
}
