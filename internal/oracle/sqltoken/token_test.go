package sqltoken_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
)

var forms = map[sqltoken.Kind]string{
	sqltoken.Word: "%s", sqltoken.Quoted: "name<%s>", sqltoken.String: "string<%s>",
	sqltoken.Number: "number<%s>", sqltoken.Symbol: "%s", sqltoken.Comment: "comment<%s>",
}

func TestTokensCarryTheirMeaning(t *testing.T) {
	tests := []struct{ text, want string }{
		{`hr.Emp$1#`, `HR . EMP$1#`},
		{`"a b".größe`, `name<a b> . GRÖßE`},
		{`'it''s' '' ''''`, `string<it's> string<> string<'>`},
		{`N'é' q'[it's]' NQ'!a]'!' q'éxé' seq'x'`, `string<é> string<it's> string<a]'> string<x> SEQ string<x>`},
		{`1 1. .5 1e-3 2.5f 64K 1e 1default`,
			`number<1> number<1.> number<.5> number<1e-3> number<2.5f> number<64> K number<1> E number<1> DEFAULT`},
		{"a--it's\nb/* ' */c", `A comment<--it's> B comment</* ' */> C`},
		{`'--' || "/*"`, `string<--> || name</*>`},
		{"\uFEFF表（a，\u3000b）\x00", `表 ( A , B )`},
	}
	for _, tt := range tests {
		tokens, err := sqltoken.All(tt.text)
		var got []string
		for _, token := range tokens {
			got = append(got, fmt.Sprintf(forms[token.Kind], token.Text))
		}
		if err != nil || strings.Join(got, " ") != tt.want {
			t.Errorf("All(%q) = %s, %v; want %s", tt.text, got, err, tt.want)
		}
	}
}

func TestWhatIsNeverClosedReachesTheEnd(t *testing.T) {
	for _, text := range []string{`a 'b`, `a 'b''`, `a "b`, `a /*/`, `a q'[b'`, `a q'`} {
		tokens, err := sqltoken.All(text)
		if err == nil || len(tokens) != 2 || tokens[1].Pos != 2 || tokens[1].End != len(text) {
			t.Errorf("All(%q) = %v, %v; want an error and a last token from offset 2 to the end", text, tokens, err)
		}
	}
}
