package selftest

import (
	"slices"
	"strings"
)

// OracleSamples returns values of the scalar types that every Oracle has.
func OracleSamples() []Sample { return slices.Concat(oracleNumbers, oracleStrings, oracleTimes) }

var oracleNumbers = []Sample{
	{"any_number", "NUMBER", "1234567890123456789.0123456789", "1234567890123456789.0123456789"},
	{"tiny_number", "NUMBER", "1e-100", "0." + strings.Repeat("0", 99) + "1"},
	{"number_18", "NUMBER(18)", "-999999999999999999", "-999999999999999999"},
	{"number_38", "NUMBER(38)", strings.Repeat("9", 38), strings.Repeat("9", 38)},
	{"number_10_2", "NUMBER(10,2)", "-0.5", "-0.5"},
	{"hundreds", "NUMBER(5,-2)", "12300", "12300"},
	{"any_float", "FLOAT", "3.14159", "3.14159"},
	{"float_32", "BINARY_FLOAT", "TO_BINARY_FLOAT('0.1')", "0.1"},
	{"float_64", "BINARY_DOUBLE", "TO_BINARY_DOUBLE('-0.1')", "-0.1"},
	{"float_infinite", "BINARY_DOUBLE", "TO_BINARY_DOUBLE('-INF')", "-Infinity"},
}

var oracleStrings = []Sample{
	{"char_5", "CHAR(5)", "'ab'", "ab   "},
	{"nchar_3", "NCHAR(3)", `UNISTR('\00E1')`, "á  "},
	{"quotes", "VARCHAR2(40)", `'it''s "x", \ and y = NULL;'`, `it's "x", \ and y = NULL;`},
	{"two_lines", "VARCHAR2(20)", "'one\ntwo'", "one\ntwo"},
	{"nvarchar2_20", "NVARCHAR2(20)", `UNISTR('\2603 \D83D\DE00')`, "☃ 😀"},
	{"raw_9", "RAW(9)", "HEXTORAW('00FF')", "00ff"},
}

var oracleUnicode = Sample{"unicode", "VARCHAR2(20 CHAR)", "'é ☃ 😀'", "é ☃ 😀"}

var oracleTimes = []Sample{
	{"date_and_time", "DATE", "TO_DATE('1969-12-31 23:59:58', 'YYYY-MM-DD HH24:MI:SS')", "1969-12-31T23:59:58"},
	{"date_bc", "DATE", "TO_DATE('-0044-03-15', 'SYYYY-MM-DD')", "-0043-03-15T00:00:00"},
	{"timestamp_6", "TIMESTAMP(6)", "TIMESTAMP '2026-03-29 01:30:00.123456'", "2026-03-29T01:30:00.123456"},
	{"timestamp_9", "TIMESTAMP(9)", "TIMESTAMP '2026-03-29 01:30:00.123456789'", "2026-03-29T01:30:00.123456789"},
	{"with_offset", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP '2026-03-29 01:30:00.5 -03:30'", "2026-03-29T01:30:00.5-03:30"},
	{"local_zone", "TIMESTAMP WITH LOCAL TIME ZONE", "TIMESTAMP '2026-10-25 04:30:00.25 +02:00'", "2026-10-25T02:30:00.25Z"},
	{"year_to_month", "INTERVAL YEAR(4) TO MONTH", "TO_YMINTERVAL('-12-3')", "-P12Y3M"},
	{"day_to_second", "INTERVAL DAY(5) TO SECOND(6)", "TO_DSINTERVAL('5 04:03:02.5')", "P5DT4H3M2.5S"},
}

var (
	oracleRegion = Sample{
		"with_region", "TIMESTAMP WITH TIME ZONE",
		"TO_TIMESTAMP_TZ('2026-07-01 12:00:00 Europe/Berlin', 'YYYY-MM-DD HH24:MI:SS TZR')", "2026-07-01T12:00:00+02:00",
	}
	oracleXML     = Sample{"xml_doc", "XMLTYPE", "XMLTYPE('<a>b</a>')", "<a>b</a>"}
	oracleJSON    = Sample{"json_doc", "JSON", `'{"a":[1,"b"]}'`, `{"a":[1,"b"]}`}
	oracleBoolean = Sample{"flag", "BOOLEAN", "TRUE", "1"}
	oracleVector  = Sample{"embedding", "VECTOR(3, FLOAT32)", "'[1.5,-2,0.25]'", "[1.5,-2,0.25]"}
)
