package ddl_test

import (
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
)

func TestConstantsAreExactOrUnknown(t *testing.T) {
	tests := []struct{ typ, expr, want string }{
		{"number", "", "null"},
		{"date", "(NULL)", "null"},
		{"char(3)", "''", "null"},
		{"number", "((- 01.50)) -- why", "<-1.5>"},
		{"number", "1e3", "<1000>"},
		{"number", "' 42'", "<42>"},
		{"number", "'1.5'", "unknown"},
		{"number", "1+1", "unknown"},
		{"number", "0.1f", "unknown"},
		{"number", "1e150", "unknown"},
		{"number", "0.1234567890123456789012345678901234567890123", "unknown"},
		{"number(3,1)", "1.25", "unknown"},
		{"float(4)", "12", "<12>"},
		{"float(4)", "123", "unknown"},
		{"binary_double", "0.1", "<0.1>"},
		{"binary_double", "0.1f", "unknown"},
		{"binary_float", "2.5F", "<2.5>"},
		{"binary_float", "16777217", "unknown"},
		{"varchar2(9)", "'it''s'", "<it's>"},
		{"varchar2(9)", "q'{it's}'", "<it's>"},
		{"varchar2(9)", "007", "<7>"},
		{"varchar2(9)", "0.5", "unknown"},
		{"varchar2(9)", "user", "unknown"},
		{"varchar2(2)", "'abc'", "unknown"},
		{"char(3)", "'a'", "<a  >"},
		{"char(3)", "'é'", "<é >"},
		{"nchar(3)", "N'é'", "<é  >"},
		{"boolean", "true", "<1>"},
		{"bool", "(FALSE)", "<0>"},
		{"boolean", "'no'", "<0>"},
		{"boolean", "1", "<1>"},
		{"boolean", "1 > 2", "unknown"},
		{"vector(2, int8)", "'[1,2]'", "unknown"},
		{"date", "date '0000-03-04'", "unknown"},
		{"clob", "empty_clob()", "<>"},
		{"blob", "EMPTY_BLOB ( )", "<>"},
		{"raw(2)", "hextoraw('A0B')", "<0a0b>"},
		{"raw(2)", "'ff'", "<ff>"},
		{"raw(2)", "hextoraw('xy')", "unknown"},
		{"varchar2(9)", "hextoraw('41')", "unknown"},
		{"date", "date '2024-2-29'", "<2024-02-29T00:00:00>"},
		{"date", "date '2023-02-29'", "unknown"},
		{"date", "'2024-02-29'", "unknown"},
		{"date", "to_date('31.12.9999 23:59', 'dd.mm.yyyy hh24:mi')", "<9999-12-31T23:59:00>"},
		{"date", "to_date('20240102', 'YYYYMMDD')", "<2024-01-02T00:00:00>"},
		{"date", "TO_DATE(' 2019-01-01 00:00:00', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN')", "<2019-01-01T00:00:00>"},
		{"date", "to_date('2024-01-02')", "unknown"},
		{"date", "to_date('2024', 'yyyy')", "unknown"},
		{"date", "to_date('24-01-02', 'yy-mm-dd')", "unknown"},
		{"date", "to_date('01-JAN-2024', 'dd-mon-yyyy')", "unknown"},
		{"date", "timestamp '2024-01-02 03:04:05.5'", "unknown"},
		{"timestamp", "timestamp '2024-01-02 03:04:05.50'", "<2024-01-02T03:04:05.5>"},
		{"timestamp", `to_timestamp('2024-01-02T03:04:05.123', 'YYYY-MM-DD"T"HH24:MI:SS.FF3')`, "<2024-01-02T03:04:05.123>"},
		{"timestamp with time zone", "timestamp '2024-01-02 03:04:05 +05:30'", "<2024-01-02T03:04:05+05:30>"},
		{"timestamp with time zone", "timestamp '2024-01-02 03:04:05'", "unknown"},
		{"timestamp with local time zone", "timestamp '2024-01-02 03:04:05 -01:00'", "<2024-01-02T04:04:05Z>"},
		{"interval year to month", "interval '-10-3' year to month", "<-P10Y3M>"},
		{"interval day to second", "interval '1 2:34:56.789' day to second", "<P1DT2H34M56.789S>"},
		{"interval day to second", "interval '1 2:34:56.789' day to second(2)", "unknown"},
		{"interval day to second", "interval '1' day", "<P1DT0H0M0S>"},
		{"interval day to second", "interval '30' minute", "<P0DT0H30M0S>"},
		{"interval day to second", "interval '1.5' day", "unknown"},
		{"interval year to month", "interval '-2' year", "<-P2Y0M>"},
		{"interval year to month", "interval '6' month", "<P0Y6M>"},
		{"interval year to month", "to_yminterval('+01-02')", "<P1Y2M>"},
		{"interval day to second", "to_dsinterval('+01 02:03:04.500000')", "<P1DT2H3M4.5S>"},
		{"interval day to second", "to_dsinterval('100 00:00:00')", "unknown"},
		{"binary_double", "to_binary_double(0.1)", "<0.1>"},
		{"binary_double", "to_binary_double('0.1')", "unknown"},
		{"binary_double", "to_binary_float(2)", "unknown"},
		{"binary_float", "to_binary_float(null)", "null"},
		{"nvarchar2(9)", `unistr('caf\00e9\D83D\DE00\005c')`, `<café😀\>`},
		{"nvarchar2(9)", `unistr('\D83D')`, "unknown"},
		{"nvarchar2(9)", `unistr('a\b')`, "unknown"},
		{"xmltype", "'<a/>'", "unknown"},
	}
	for _, tt := range tests {
		typ, err := ddl.ParseType(tt.typ)
		if err != nil {
			t.Fatal(err)
		}
		if got := spellValue(ddl.Constant(tt.expr, typ)); got != tt.want {
			t.Errorf("%s in a %s = %s, want %s", tt.expr, tt.typ, got, tt.want)
		}
	}
}
