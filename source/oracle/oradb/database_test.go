package oradb

import (
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestLengthsAreRestatedInCharacters(t *testing.T) {
	tests := []struct{ charset, initial, want, wantInitial string }{
		{"", "é  ", "CHAR(4)", "é  "},
		{"UTF8", "é  ", "CHAR(4)", "é  "},
		{"WE8MSWIN1252", "é  ", "CHAR(4 CHAR)", "é   "},
		{"JA16SJIS", "表 ", "CHAR(4 CHAR)", "表  "},
	}
	for _, tt := range tests {
		column := schema.Column{Type: schema.Type{Kind: schema.Char, Length: 4}, Initial: schema.Text(tt.initial)}
		table := &schema.Table{Columns: []schema.Column{column}}
		for range 2 {
			(&Database{Charset: tt.charset}).CountInCharacters(table)
		}
		if c := table.Columns[0]; c.Type.String() != tt.want || c.Initial.Text != tt.wantInitial {
			t.Errorf("%s: %s with %q, want %s with %q", tt.charset, c.Type, c.Initial.Text, tt.want, tt.wantInitial)
		}
	}
}
