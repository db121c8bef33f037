package orasim

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func TestNumberBytesMatchOraclesDriver(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/data/oracle-number-vectors.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip(err)
	}
	check(t, err)
	n := 0
	for line := range strings.Lines(string(data)) {
		if line[0] == '#' {
			continue
		}
		n++
		text, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if got := hex.EncodeToString(numberBytes(readDecimal(text))); got != want {
			t.Errorf("%s is stored as %s, want %s", text, got, want)
		}
	}
	if n != 300 {
		t.Errorf("read %d vectors, want 300", n)
	}
}

func TestValuesAsBytesAndLiterals(t *testing.T) {
	tests := []struct {
		typ                  Type
		text, bytes, literal string
	}{
		{AnyNumber, "-123.45", "3d644e3866", "'-123.45'"},
		{AnyNumber, "0.05", "c006", "'.05'"},
		{AnyNumber, "1" + strings.Repeat("0", 40), "d502", "'1.0E+040'"},
		{BinaryFloat, "-2.5", "3fdfffff", "'-2.5E+000'"},
		{BinaryFloat, "1.5e+10", "d05f8476", "'1.50000005E+010'"},
		{BinaryFloat, "Infinity", "ff800000", "'Inf'"},
		{BinaryDouble, "1", "bff0000000000000", "'1.0E+000'"},
		{BinaryDouble, "NaN", "fff8000000000000", "'Nan'"},
		{Date, "2024-03-09T14:05:07", "787c03090f0608", "TO_DATE(' 2024-03-09 14:05:07', 'SYYYY-MM-DD HH24:MI:SS')"},
		{Date, "-4711-01-01T00:00:00", "35580101010101", "TO_DATE('-4712-01-01 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')"},
		{Timestamp(6), "2024-03-09T14:05:07.5", "787c03090f06081dcd6500", "TO_TIMESTAMP(' 2024-03-09 14:05:07.500000000')"},
		{
			TimestampTZ(6), "2024-03-09T14:05:07-03:30", "787c030912240800000000111e",
			"TO_TIMESTAMP_TZ(' 2024-03-09 14:05:07.000000000 -03:30')",
		},
		{TimestampLTZ(6), "2024-03-09T12:05:07Z", "787c0309080608", "TO_TIMESTAMP_TZ(' 2024-03-09 12:05:07.000000000')"},
		{IntervalYM(4), "-P1Y6M", "7fffffff36", "TO_YMINTERVAL('-0001-06')"},
		{IntervalDS(5, 6), "P4DT5H12M10.5S", "800000044148469dcd6500", "TO_DSINTERVAL('+00004 05:12:10.500000')"},
		{IntervalDS(2, 1), "-P0DT0H0M1.5S", "800000003c3c3b62329b00", "TO_DSINTERVAL('-00 00:00:01.5')"},
		{Varchar2(9), "O'é", "4f27c3a9", "'O''é'"},
		{NVarchar2(9), `\😀`, "005cd83dde00", `UNISTR('\\\D83D\DE00')`},
		{CLOB, "a", "0061", "'a'"},
		{Raw(2), "0aff", "0aff", "HEXTORAW('0aff')"},
	}
	dbZone := time.FixedZone("", -5*3600)
	for _, tt := range tests {
		check(t, errOf(tt.typ.admit(tt.text)))
		if got := hex.EncodeToString(tt.typ.internalBytes(tt.text, dbZone)); got != tt.bytes {
			t.Errorf("%s %s is stored as %s, want %s", tt.typ, tt.text, got, tt.bytes)
		}
		if got := losslessNLS().literal(tt.typ, tt.text); got != tt.literal {
			t.Errorf("%s %s reads %s, want %s", tt.typ, tt.text, got, tt.literal)
		}
	}
}

func TestValuesMustBeCanonicalAndFit(t *testing.T) {
	tests := map[Type][]string{
		Number(5, 2):     {"1.50", ".5", "1e3", "-0", "1000", "0.001"},
		Number(5, -2):    {"150"},
		BinaryFloat:      {"0.1000000001", "-0", "Inf"},
		Date:             {"2024-02-30T00:00:00", "2024-01-01", "2024-01-01T00:00:00.5", "-4712-01-01T00:00:00"},
		TimestampLTZ(6):  {"2024-01-01T00:00:00+01:00"},
		IntervalYM(2):    {"P1Y12M", "P100Y0M", "-P0Y0M"},
		IntervalDS(2, 0): {"P1D", "P1DT0H0M0.5S"},
		Varchar2(3):      {"éé", EmptyLOB},
		Raw(4):           {"AB", "abc"},
	}
	for typ, texts := range tests {
		for _, text := range texts {
			if _, err := typ.admit(text); err == nil {
				t.Errorf("%s admits %q", typ, text)
			}
		}
	}
}
