package schema_test

import (
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestOnlyPostgresTypesTakeSpecialValues(t *testing.T) {
	numeric := schema.Type{Kind: schema.Number, Name: "numeric"}
	cents := schema.Type{Kind: schema.Number, Precision: 10, Scale: 2, Name: "numeric(10,2)"}
	wide := schema.Type{Kind: schema.Number, Name: "numeric(39,2)"}
	date := schema.Type{Kind: schema.Date, Name: "date"}
	for _, tt := range []struct {
		to, from schema.Type
		text     string
		want     bool
	}{
		{numeric, numeric, "19.90", true},
		{cents, numeric, "19.9000", true},
		{cents, numeric, "19.901", false},
		{cents, numeric, "NaN", true},
		{wide, numeric, "19.900", true},
		{wide, numeric, "19.901", false},
		{wide, numeric, "Infinity", false},
		{cents, numeric, "Infinity", false},
		{schema.Type{Kind: schema.Number}, numeric, "NaN", false},
		{schema.Type{Kind: schema.Number, Precision: 10, Name: "integer"}, numeric, "NaN", false},
		{date, date, "-infinity", true},
		{date, date, "10000-02-29T00:00:00", true},
		{date, date, "10100-02-29T00:00:00", false},
		{schema.Type{Kind: schema.Date}, date, "10000-01-01T00:00:00", false},
	} {
		if got := tt.to.Takes(tt.from, tt.text); got != tt.want {
			t.Errorf("%s %q takes %s: %v", tt.to, tt.to.Name, tt.text, got)
		}
	}
}

func TestTheLimitsOfAWideNumericDecideItsConversion(t *testing.T) {
	for _, tt := range []struct {
		from, to string
		want     schema.Conversion
	}{
		{"numeric(39,2)", "numeric", schema.Keep},
		{"numeric(39,2)", "numeric(45,4)", schema.Keep},
		{"numeric(39,2)", "numeric(45,1)", schema.Undefined},
		{"numeric", "numeric(39,2)", schema.Undefined},
	} {
		from, to := schema.Type{Kind: schema.Number, Name: tt.from}, schema.Type{Kind: schema.Number, Name: tt.to}
		if got := from.ConversionTo(to); got != tt.want {
			t.Errorf("%s to %s is conversion %d, want %d", tt.from, tt.to, got, tt.want)
		}
	}
}

func TestWhichTypesHaveVariants(t *testing.T) {
	for typ, want := range map[schema.Type]bool{
		{Kind: schema.Number, Name: "numeric"}:                    false,
		{Kind: schema.Clob, Name: "text"}:                         false,
		{Kind: schema.Varchar, Length: 9}:                         false,
		{Kind: schema.Char, Length: 9, Name: "character(9)"}:      false,
		{Kind: schema.Varchar, Length: 9, Name: "VARCHAR(9)"}:     true,
		{Kind: schema.NVarchar, Length: 9, Name: "VARGRAPHIC(9)"}: true,
		{Kind: schema.TimestampTZ}:                                true,
		{Kind: schema.BinaryDouble}:                               true,
		{Kind: schema.Clob, Name: "public.citext"}:                true,
		{Kind: schema.Clob, Name: "character varying(4)[]"}:       true,
	} {
		if got := typ.HasVariants(); got != want {
			t.Errorf("%s %q has variants: %v", typ, typ.Name, got)
		}
	}
}
