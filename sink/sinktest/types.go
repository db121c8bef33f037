package sinktest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// hostile is text that would do harm if it were not quoted or bound.
const hostile = `'); DROP TABLE t; -- \' " ` + "`" + ` $1 ? :1 %s /* \N` + "\t\r\n\\.\n\\"

var (
	nines   = strings.Repeat("9", 38)
	numbers = []string{
		"0", "-1", "0.1", "1200", "9223372036854775807", "9223372036854775808", nines, nines[1:] + "8", "-0." + nines,
		nines + strings.Repeat("0", 88), "-0." + strings.Repeat("0", 129) + "1",
	}
	texts = []string{hostile, "NULL", " ", "a", "a ", "007", "1e3", "Жук漢字👩‍🔧", "a\x00b"}
)

// extremes holds canonical values of each type.
var extremes = []struct {
	typ    string
	values []string
}{
	{"number", numbers},
	{"float(126)", []string{"0.1", nines[1:], "-0." + strings.Repeat("0", 129) + "1"}},
	{"number(1)", []string{"-9", "0", "9"}},
	{"number(18)", []string{nines[:18], nines[:17] + "8", "-" + nines[:18]}},
	{"number(19)", []string{nines[:19], "-9223372036854775808", "-9223372036854775809"}},
	{"number(38)", []string{nines, nines[1:] + "8", "-" + nines}},
	{"number(38,10)", []string{nines[:28] + "." + nines[:10], nines[:28] + "." + nines[:9] + "8", "-0.0000000001", "1.5", "100"}},
	{"number(5,-3)", []string{"99999000", "-1000"}},
	{"number(38,-84)", []string{nines + strings.Repeat("0", 84)}},
	{"number(2,7)", []string{"0.0000099", "0"}},
	{"number(38,127)", []string{"-0." + strings.Repeat("0", 89) + nines}},
	{"binary_float", []string{"0", "0.1", "1.6777216e+07", "3.4028235e+38", "-1e-45", "NaN", "Infinity", "-Infinity"}},
	{"binary_double", []string{
		"0", "0.1", "0.30000000000000004", "1e+21", "-1.7976931348623157e+308", "5e-324", "NaN", "Infinity", "-Infinity",
	}},
	{"varchar2(100)", texts},
	{"varchar2(4000)", []string{strings.Repeat("x", 4000), strings.Repeat("😀", 1000)}},
	{"varchar2(32767)", []string{strings.Repeat("x", 32767)}},
	{"varchar2(3 char)", []string{"😀😀😀"}},
	{"nvarchar2(100)", texts},
	{"char(4)", []string{"a   ", "    ", "é  ", "😀"}},
	{"nchar(3)", []string{"é  ", "😀 "}},
	{"clob", append([]string{"", strings.Repeat("Жук😀'", 30_000)}, texts...)},
	{"nclob", []string{"", "漢字"}},
	{"long", []string{strings.Repeat("x", 70_000)}},
	{"xmltype", []string{`<a  b='1'> &amp; </a>`}},
	{"json", []string{`{"b":1.10,"a":[]}`, `["` + strings.Repeat("Жук😀", 10_000) + `"]`}},
	{"boolean", []string{"1", "0"}},
	{"vector", []string{"[1.10000002,-2,0]", "[5,[2,4],[1e-07,3.40282347e+38]]", "[" + strings.Repeat("0.333333343,", 9999) + "1]"}},
	{"rowid", []string{"AAAR3sAAEAAAACXAAA", "AAAR3sAAEAAAACXAAa"}},
	{"raw(100)", []string{"00", "0000", "20", "ff27005c", strings.Repeat("ab", 100)}},
	{"blob", []string{"", "00", strings.Repeat("00ff275c", 50_000)}},
	{"long raw", []string{strings.Repeat("80", 70_000)}},
	{"date", []string{
		"-4711-01-01T00:00:00", "0000-12-31T23:59:59", "0001-01-01T00:00:00", "1582-10-04T00:00:00",
		"2026-03-29T02:30:00", "9999-12-31T23:59:59",
	}},
	{"timestamp(0)", []string{"1970-01-01T00:00:00"}},
	{"timestamp(6)", []string{"-0043-03-15T12:00:00.5", "1969-12-31T23:59:59.000001", "2026-01-10T00:00:10", "9999-12-31T23:59:59.999999"}},
	{"timestamp(9)", []string{"-4711-01-01T00:00:00.000000001", "9999-12-31T23:59:59.999999999"}},
	{"timestamp(6) with time zone", []string{
		"2026-03-29T01:30:00.5+05:30", "2026-03-29T01:30:00+00:00", "0001-01-03T00:00:00-12:00", "1900-01-01T00:00:00-00:30",
	}},
	{"timestamp(9) with time zone", []string{"9999-12-30T23:59:59.999999999+14:00"}},
	{"timestamp(6) with local time zone", []string{"-0043-03-15T12:00:00Z", "1800-01-01T00:00:00Z", "9999-12-30T23:59:59.999999Z"}},
	{"timestamp(9) with local time zone", []string{"2026-10-25T01:30:00.000000001Z"}},
	{"interval year(2) to month", []string{"P0Y0M", "-P0Y1M", "P99Y11M", "-P99Y11M"}},
	{"interval year(9) to month", []string{"P999999999Y11M", "-P999999999Y11M", "P1Y0M"}},
	{"interval day(9) to second(6)", []string{
		"P0DT0H0M0S", "-P0DT0H0M0.000001S", "P999999999DT23H59M59.999999S", "-P999999999DT23H59M59.999999S",
	}},
	{"interval day(2) to second(9)", []string{"-P99DT23H59M59.999999999S"}},
}

// testTypes sends each value down every path that it can take.
func testTypes(d *database) {
	testSpecial(d)
	for _, tt := range extremes {
		d.test(tt.typ, func(k *task) {
			t := k.create("id number(9) primary key, v "+tt.typ, "")
			typ := t.Columns[1].Type
			all := rows("0,NULL")
			for i, text := range tt.values {
				row := schema.Row{schema.Text(fmt.Sprint(i + 1)), schema.Text(text)}
				if d.Refuses != nil && d.Refuses(typ, text) {
					k.wantRefusal(k.store(k.batch(t, inserts([]schema.Row{row})...)))
				} else {
					all = append(all, row)
				}
			}
			k.must(k.store(k.batch(t, inserts(all)...)))
			k.wantRows(t, all)

			var values []schema.Row
			for _, row := range all[1:] {
				values = append(values, row[1:])
			}
			if !typ.IsLarge() {
				k.findEach("v "+tt.typ, values)
				k.addEach(tt.typ, values)
			}
			// Oracle allows no key with an offset, and a target may bound a key's length.
			if !typ.IsLarge() && typ.Kind != schema.TimestampTZ && typ.Length <= 100 {
				k.findEach("v "+tt.typ+" primary key", values)
			}
		})
	}
}

// findEach checks that each value singles out its own row.
func (k *task) findEach(column string, values []schema.Row) {
	k.Helper()
	t := k.create(column, "")
	k.must(k.store(k.batch(t, inserts(values)...)))
	for i, row := range values {
		k.must(k.store(k.batch(t, schema.RowChange{Op: schema.Delete, Before: row})))
		k.wantRows(t, values[i+1:])
	}
}

// addEach checks that each value can be an added column's Initial.
func (k *task) addEach(typ string, values []schema.Row) {
	k.Helper()
	before := k.create(keyed, "1,a")
	after := before
	for i, value := range values {
		after = k.altered(after, fmt.Sprintf("add c%d %s", i, typ))
		after.Columns[len(after.Columns)-1].Initial = value[0]
	}
	k.must(k.alter(sink.Change{Before: before, After: after}))
	k.wantRows(after, []schema.Row{slices.Concat(rows("1,a")[0], slices.Concat(values...))})
}
