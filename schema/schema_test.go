package schema

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func number(p, s int) Type { return Type{Kind: Number, Precision: p, Scale: s} }

func TestParseGivesCanonicalText(t *testing.T) {
	const refused = "refused"
	tests := []struct {
		kind       Kind
		text, want string
	}{
		{Number, ".5", "0.5"},
		{Number, "-.50", "-0.5"},
		{Number, "+007.", "7"},
		{Number, "-0.0", "0"},
		{Number, "1200", "1200"},
		{Number, "1.0E+004", "10000"},
		{Number, "12.5e-3", "0.0125"},
		{Number, "1,5", refused},
		{Number, "", refused},
		{Number, "1e", refused},
		{Number, "1e999999", refused},
		{BinaryFloat, "1.50000005E+010", "1.5e+10"},
		{BinaryDouble, "-Inf", "-Infinity"},
		{BinaryDouble, "Nan", "NaN"},
		{Date, "2024-02-29T23:59:59", "2024-02-29T23:59:59"},
		{Date, "-0043-03-15T00:00:00", "-0043-03-15T00:00:00"},
		{Date, "1500-02-29T00:00:00", refused}, // a leap day of the Julian calendar only
		{Date, "2024-01-01T00:00:00Z", refused},
		{Timestamp, "2024-03-09T14:05:07.500000", "2024-03-09T14:05:07.5"},
		{Timestamp, "2024-03-09T14:05:07.", "2024-03-09T14:05:07"},
		{Timestamp, "2024-03-09T14:05:07.1234567891", refused},
		{TimestampTZ, "2024-03-09T14:05:07-03:30", "2024-03-09T14:05:07-03:30"},
		{TimestampTZ, "2024-03-09T14:05:07Z", "2024-03-09T14:05:07+00:00"},
		{TimestampTZ, "2024-03-09T14:05:07", refused},
		{TimestampLTZ, "2024-03-09T14:05:07+02:00", "2024-03-09T12:05:07Z"},
		{IntervalYM, "-P0001Y06M", "-P1Y6M"},
		{IntervalYM, "P1Y12M", refused},
		{IntervalDS, "P05DT04H03M02.500S", "P5DT4H3M2.5S"},
		{IntervalDS, "-P0DT0H0M0.000S", "P0DT0H0M0S"},
		{Boolean, "TRUE", "1"},
		{Boolean, "off", "0"},
		{Boolean, "2", refused},
		{Vector, "[1.10000002E+000,0,-2.0E+000]", "[1.10000002,0,-2]"},
		{Vector, "[1.1000000000000001E+000, 4.9406564584124654E-324]", "[1.1,5e-324]"},
		{Vector, "[5000000,[2,4000000],[1.0E+000,2.5E+000]]", "[5000000,[2,4000000],[1,2.5]]"},
		{Vector, "[5,[],[]]", "[5,[],[]]"},
		{Vector, "[1.0E+000,2.", refused},
		{Vector, "[1,,2]", refused},
		{Raw, "DEADbeef", "deadbeef"},
		{Raw, "0g00", refused},
		{Varchar, "caf\xe9", refused},
	}
	for _, tt := range tests {
		got, err := Type{Kind: tt.kind}.Parse(tt.text)
		if err != nil {
			got = refused
		}
		if got != tt.want {
			t.Errorf("%s %q = %q (%v), want %q", tt.kind, tt.text, got, err, tt.want)
		}
	}
}

func TestParsingADecimalKeepsItsValue(t *testing.T) {
	spelling := rapid.StringMatching(`[+-]?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([eE][+-]?[0-9]{1,2})?`)
	for seed := range 2000 {
		text := spelling.Example(seed)
		got, err := number(0, 0).Parse(text)
		if err != nil {
			t.Fatalf("Parse(%q): %v", text, err)
		}
		want, _ := new(big.Rat).SetString(text)
		digits, _ := want.FloatPrec()
		if got != want.FloatString(digits) {
			t.Fatalf("Parse(%q) = %q, want %q", text, got, want.FloatString(digits))
		}
	}
}

func TestHolds(t *testing.T) {
	tests := []struct {
		typ          Type
		fits, tooBig string
	}{
		{number(5, 2), "-999.99", "1000"},
		{number(5, 2), "0.01", "0.001"},
		{number(3, -2), "99900", "150"},
		{number(2, 5), "0.00099", "0.001"},
		{Type{Kind: Varchar, Length: 3}, "aé", "aéb"},
		{Type{Kind: Varchar, Length: 3, Chars: true}, "aéb", "aébc"},
		{Type{Kind: NVarchar, Length: 2, Chars: true}, "😀", "😀a"},
		{Type{Kind: Raw, Length: 1}, "ff", "ffff"},
		{Type{Kind: Date}, "2024-01-01T00:00:00", "2024-01-01T00:00:00.5"},
		{Type{Kind: IntervalDS, Precision: 2, Scale: 1}, "-P99DT0H0M0.5S", "P100DT0H0M0S"},
	}
	for _, tt := range tests {
		if !tt.typ.Holds(tt.fits) || tt.typ.Holds(tt.tooBig) {
			t.Errorf("%s should hold %q and not %q", tt.typ, tt.fits, tt.tooBig)
		}
	}
}

func TestConversions(t *testing.T) {
	tests := []struct {
		from, to Type
		want     Conversion
	}{
		{number(5, 2), number(8, 4), Keep},
		{number(5, 2), number(0, 0), Keep},
		{number(5, 2), number(5, 1), Undefined},
		{number(0, 0), number(38, 10), Undefined},
		{number(5, 0), Type{Kind: Varchar, Length: 9}, Undefined},
		{Type{Kind: Char, Length: 2}, Type{Kind: Char, Length: 4}, Padded},
		{Type{Kind: Char, Length: 2}, Type{Kind: Varchar, Length: 4}, Keep},
		{Type{Kind: Long}, Type{Kind: Clob}, Keep},
		{Type{Kind: Date}, Type{Kind: Timestamp, Scale: 9}, Keep},
		{Type{Kind: Timestamp, Scale: 6}, Type{Kind: Date}, Undefined},
		{Type{Kind: Date}, Type{Kind: TimestampLTZ, Scale: 6}, Undefined},
	}
	for _, tt := range tests {
		if got := tt.from.ConversionTo(tt.to); got != tt.want {
			t.Errorf("%s to %s = %d, want %d", tt.from, tt.to, got, tt.want)
		}
	}
}

func TestCompareTellsARenameFromADropAndAdd(t *testing.T) {
	before := &Table{Columns: []Column{{ID: 1, Name: "A"}, {ID: 2, Name: "B"}}}
	after := &Table{Columns: []Column{{ID: 1, Name: "C"}, {ID: 3, Name: "B"}}}
	d := Compare(before, after)
	if len(d.Changed) != 1 || d.Changed[0].After.Name != "C" ||
		len(d.Dropped) != 1 || d.Dropped[0].ID != 2 || len(d.Added) != 1 || d.Added[0].ID != 3 {
		t.Errorf("Compare = %+v, want A renamed, and B dropped and added", d)
	}
	if !Compare(after, after.Clone()).Empty() {
		t.Error("a clone differs from its original")
	}
}
