package oracle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestTextMustFitTheDatabasesCharacterSet(t *testing.T) {
	const we8MSWin1252 = 178
	for _, tt := range []struct {
		charset    int
		kind       schema.Kind
		text, want string
	}{
		{al32UTF8, schema.Varchar, "Жук's", "'Жук''s'"},
		{we8MSWin1252, schema.Varchar, "café", "'café'"},
		{we8MSWin1252, schema.NVarchar, `Ж\`, `UNISTR('\0416\005C')`},
		{we8MSWin1252, schema.Varchar, "Жук", ""},
	} {
		d := &dialect{charsets: newCharsets(tt.charset, al16UTF16)}
		got, err := d.literal("V", schema.Type{Kind: tt.kind, Length: 10}, tt.text)
		if got != tt.want || (err != nil) != (tt.want == "") {
			t.Errorf("%q as %s in %d: got %s, %v; want %q", tt.text, tt.kind, tt.charset, got, err, tt.want)
		}
	}
}

func TestHowAValueIsBound(t *testing.T) {
	const we8MSWin1252 = 178
	long := strings.Repeat("é", maxShortLOB)
	for _, tt := range []struct {
		charset, national int
		kind              schema.Kind
		text, want        string
	}{
		{al32UTF8, al16UTF16, schema.Clob, long, ":1 []go_ora.Clob"},
		{al32UTF8, cesu8, schema.Clob, long, "TO_CLOB(:1, 873) []go_ora.Blob"},
		{we8MSWin1252, cesu8, schema.NClob, long, "TO_NCLOB(TO_CLOB(:1, 873)) []go_ora.Blob"},
		{we8MSWin1252, cesu8, schema.NClob, long + "Ж", "character set lacks"},
		{we8MSWin1252, al16UTF16, schema.NClob, long + "Ж", ":1 []go_ora.NClob"},
		{al32UTF8, cesu8, schema.NVarchar, "😀", "[\xed\xa0\xbd\xed\xb8\x80]"},
		{cesu8, al16UTF16, schema.Varchar, "😀", "[\xed\xa0\xbd\xed\xb8\x80]"},
		{cesu8, al16UTF16, schema.NVarchar, "😀", "[😀]"},
		{al32UTF8, al16UTF16, schema.Vector, "[1.10000002,-128,0]", ":1 []string"},
		{al32UTF8, al16UTF16, schema.Vector, "[0,1.1]", "TO_VECTOR(:1, *, FLOAT64) "},
		{al32UTF8, al16UTF16, schema.Vector, "[5,[2],[1e+300]]", "TO_VECTOR(:1, *, FLOAT64, SPARSE) "},
	} {
		b := &binds{dialect: &dialect{charsets: newCharsets(tt.charset, tt.national)}}
		typ := schema.Type{Kind: tt.kind}
		if !typ.IsLarge() {
			typ.Length = 10
		}
		expression := b.value(column{Type: typ}, []schema.Row{{schema.Text(tt.text)}}, 0)
		if got := fmt.Sprintf("%v %s %T %[3]v", b.err, expression, b.args[0]); !strings.Contains(got, tt.want) {
			t.Errorf("%.20s as %s in %d and %d: got %.100s, want %s", tt.text, tt.kind, tt.charset, tt.national, got, tt.want)
		}
	}
}
