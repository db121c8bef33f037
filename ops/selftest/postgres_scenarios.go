package selftest

import "slices"

func (d *Postgres) scenarios() []scenario {
	return slices.Concat([]scenario{
		{"numbers", types(postgresNumbers...)},
		{"strings", types(postgresStrings...)},
		{"times", types(postgresTimes...)},
		{"types-in-snapshot", typesInSnapshot(slices.Concat(postgresNumbers, postgresStrings, postgresTimes)...)},
	}, rowScenarios, ddlScenarios, []scenario{
		{"modify-column", alterColumn},
		{"rewrite", rewrite},
	})
}

var postgresNumbers = []Sample{
	{"any_numeric", "numeric", "1234567890123456789.0123456789", "1234567890123456789.0123456789"},
	{"numeric_10_2", "numeric(10,2)", "-0.5", "-0.5"},
	{"small", "smallint", "-32768", "-32768"},
	{"big", "bigint", "9223372036854775807", "9223372036854775807"},
	{"float_32", "real", "1.5", "1.5"},
	{"float_64", "double precision", "-0.1", "-0.1"},
	{"float_infinite", "double precision", "'-Infinity'", "-Infinity"},
	{"flag", "boolean", "true", "1"},
}

var postgresStrings = []Sample{
	{"char_5", "char(5)", "'ab'", "ab   "},
	{"quotes", "varchar(40)", `'it''s "x", \ and y = NULL; '`, `it's "x", \ and y = NULL; `},
	{"two_lines", "text", "'one\ntwo'", "one\ntwo"},
	{"empty", "text", "''", ""},
	{"bytes", "bytea", `'\x00ff'`, "00ff"},
	{"json_doc", "jsonb", `'{"a":[1,"b"]}'`, `{"a": [1, "b"]}`},
	{"token", "uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{"integers", "integer[]", "ARRAY[1, NULL, 3]", "{1,NULL,3}"},
}

var postgresTimes = []Sample{
	{"any_date", "date", "'1969-12-31'", "1969-12-31T00:00:00"},
	{"date_bc", "date", "'0044-03-15 BC'", "-0043-03-15T00:00:00"},
	{"timestamp_6", "timestamp", "'2026-03-29 01:30:00.123456'", "2026-03-29T01:30:00.123456"},
	{"instant", "timestamptz", "'2026-10-25 04:30:00.25+02'", "2026-10-25T02:30:00.25Z"},
	{"time_of_day", "time", "'23:59:58.5'", "23:59:58.5"},
	{"duration", "interval", "'1 year 5 days 04:03:02.5'", "P1Y5DT4H3M2.5S"},
}

func alterColumn(p *player) {
	p.create("{t}", "id integer PRIMARY KEY, note varchar(5) NOT NULL, amount numeric(3)")
	p.do(`INSERT INTO {t} VALUES (1, 'short', 7)
		ALTER TABLE {t} ALTER note TYPE varchar(40), ALTER amount TYPE numeric(9)
		INSERT INTO {t} VALUES (2, 'longer than five', 123456)
		ALTER TABLE {t} ALTER note DROP NOT NULL
		INSERT INTO {t} VALUES (3, NULL, NULL)`)
}

// rewrite changes every row, and logs none.
func rewrite(p *player) {
	p.create("{t}", notes+", amount integer")
	p.do(`INSERT INTO {t} VALUES (1, 'one', 10), (2, 'two', 20)
		ALTER TABLE {t} ALTER amount TYPE text USING amount || ' pence'
		ALTER TABLE {t} ADD token text DEFAULT md5(random()::text)
		UPDATE {t} SET note = 'changed' WHERE id = 1`)
}
