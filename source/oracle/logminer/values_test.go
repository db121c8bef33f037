package logminer

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// mineData returns a file of real test input, which is read in place.
func mineData(t testing.TB, name string) string {
	text, err := os.ReadFile("../../../../shared/data/" + name)
	if err != nil && os.Getenv("REDOLINE_TEST_REQUIRE") == "" {
		t.Skip("the shared test data is not beside the checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNumberVectors(t *testing.T) {
	number, count := schema.Type{Kind: schema.Number}, 0
	for line := range strings.Lines(mineData(t, "oracle-number-vectors.tsv")) {
		decimal, stored, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if strings.HasPrefix(line, "#") {
			continue
		}
		want, err := number.Parse(decimal)
		if err != nil {
			t.Fatalf("%s: %v", decimal, err)
		}
		if got, err := new(database).value(literal{form: formHex, text: stored}, number); err != nil || got != schema.Text(want) {
			t.Errorf("%s = %v (%v), want %s", stored, got, err, want)
		}
		count++
	}
	if count != 300 {
		t.Errorf("read %d vectors, want 300", count)
	}
}

func TestValues(t *testing.T) {
	const refused, null, unknown = "refused", "NULL", "unknown"
	tests := []struct{ typ, literal, want string }{
		{"NUMBER", `'-.5'`, "-0.5"},
		{"NUMBER", `'1.0E+003'`, "1000"},
		{"NUMBER", `12.5`, "12.5"},
		{"NUMBER", `'12,5'`, "12.5"},
		{"NUMBER", `'~'`, refused},
		{"NUMBER", `HEXTORAW('ff65')`, refused},
		{"NUMBER", `HEXTORAW('00')`, refused},
		{"NUMBER", `HEXTORAW('6e7574')`, refused},
		{"NUMBER", `Unsupported Type`, unknown},
		{"BINARY_FLOAT", `'Nan'`, "NaN"},
		{"BINARY_FLOAT", `HEXTORAW('3fdfffff')`, "-2.5"},
		{"BINARY_FLOAT", `HEXTORAW('ff800000')`, "Infinity"},
		{"BINARY_DOUBLE", `HEXTORAW('bff0000000000000')`, "1"},
		{"BINARY_DOUBLE", `HEXTORAW('bf800000')`, refused},
		{"VARCHAR2(99)", `'O''Neil, "a" || (b) where '`, `O'Neil, "a" || (b) where `},
		{"VARCHAR2(99)", `''`, null},
		{"VARCHAR2(99)", `HEXTORAW('6e7574')`, "nut"},
		{"VARCHAR2(99)", `HEXTORAW('636166e9')`, refused},
		{"NVARCHAR2(99)", `UNISTR('\0416\\') || UNISTR('a||b\D83D\DE00')`, `Ж\a||b😀`},
		{"NVARCHAR2(99)", `UNISTR('\D83D')`, refused},
		{"NVARCHAR2(99)", `HEXTORAW('04160061')`, "Жa"},
		{"CLOB", `EMPTY_CLOB()`, ""},
		{"RAW(9)", `HEXTORAW('0AFF')`, "0aff"},
		{"DATE", `TO_DATE(' 2024-03-09 14:05:07', 'SYYYY-MM-DD HH24:MI:SS')`, "2024-03-09T14:05:07"},
		{"DATE", `TO_DATE('-0044-03-15 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')`, "-0043-03-15T00:00:00"},
		{"DATE", `TO_DATE('09.03.2024 14:05:07', 'DD.MM.YYYY HH24:MI:SS')`, "2024-03-09T14:05:07"},
		{"DATE", `TO_DATE('03/09/2024 02:05:07 PM', 'MM/DD/YYYY HH:MI:SS AM')`, "2024-03-09T14:05:07"},
		{"DATE", `TO_DATE('09-MAR-24', 'DD-MON-RR')`, refused},
		{"DATE", `TO_DATE('2024-03-09', 'YYYY-MM-DD')`, refused},
		{"DATE", `HEXTORAW('77c70c1f010101')`, "1999-12-31T00:00:00"},
		{"DATE", `'2024-03-09'`, refused},
		{"DATE", `TO_DATE('-0001-03-04 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')`, "0000-03-04T00:00:00"},
		{"DATE", `HEXTORAW('64630304010101')`, "0000-03-04T00:00:00"},
		// The first moment of AD 1 in a zone that is ahead of UTC, which is stored in the year 0000.
		{"TIMESTAMP WITH TIME ZONE", `HEXTORAW('64640c1f17010100000000163c')`, "0001-01-01T00:00:00+02:00"},
		{"BOOLEAN", `'TRUE'`, "1"},
		{"BOOLEAN", `'0'`, "0"},
		{"BOOLEAN", `NULL`, null},
		{"BOOLEAN", `HEXTORAW('01')`, unknown},
		{"JSON", `'{"a":1}'`, `{"a":1}`},
		{"JSON", `'{"a":'`, unknown},
		{"JSON", `EMPTY_BLOB()`, unknown},
		{"JSON", `HEXTORAW('ff4a5a01')`, unknown},
		{"JSON", `NULL`, null},
		{"VECTOR", `HEXTORAW('db00')`, unknown},
		{"BFILE", `HEXTORAW('0054')`, unknown},
		{"TIMESTAMP", `TO_TIMESTAMP('2024-03-09 14:05:07.')`, "2024-03-09T14:05:07"},
		{"TIMESTAMP", `TO_TIMESTAMP('09-MAR-24 02.05.07.5 PM')`, refused},
		{"TIMESTAMP", `HEXTORAW('787c03090f06081dcd6500')`, "2024-03-09T14:05:07.5"},
		{"TIMESTAMP", `HEXTORAW('787c03090f0608')`, "2024-03-09T14:05:07"},
		{"TIMESTAMP WITH TIME ZONE", `HEXTORAW('787c030909240800000000195a')`, "2024-03-09T14:05:07+05:30"},
		{"TIMESTAMP WITH TIME ZONE", `HEXTORAW('787c030912240800000000111e')`, "2024-03-09T14:05:07-03:30"},
		{"TIMESTAMP WITH TIME ZONE", `HEXTORAW('787c0309140608000000008190')`, "2024-03-09T14:05:07-05:00"},
		{"TIMESTAMP WITH TIME ZONE", `HEXTORAW('787c030914060800000000fffc')`, refused},
		{"TIMESTAMP WITH TIME ZONE", `TO_TIMESTAMP_TZ('2024-10-27 02:30:00. Europe/Berlin')`, refused},
		{"TIMESTAMP WITH LOCAL TIME ZONE", `HEXTORAW('787c0309080608')`, "2024-03-09T12:05:07Z"},
		{"INTERVAL YEAR TO MONTH", `TO_YMINTERVAL('-01-06')`, "-P1Y6M"},
		{"INTERVAL YEAR TO MONTH", `HEXTORAW('7fffffff36')`, "-P1Y6M"},
		{"INTERVAL DAY TO SECOND", `TO_DSINTERVAL('+04 05:12:10.500000')`, "P4DT5H12M10.5S"},
		{"INTERVAL DAY TO SECOND", `HEXTORAW('800000003c3c3b62329b00')`, "-P0DT0H0M1.5S"},
	}
	db := &database{Zone: time.FixedZone("", -5*3600)}
	for _, tt := range tests {
		typ, err := ddl.ParseType(tt.typ)
		if err != nil {
			t.Fatal(err)
		}
		var p redoParser
		var v schema.Value
		if err = p.parse(opInsert, `insert into "A"."T"("C") values (`+tt.literal+`);`); err == nil {
			v, err = db.value(p.set[0].value, typ)
		}
		got := map[schema.State]string{schema.Null: null, schema.Known: v.Text, schema.Unknown: unknown}[v.State]
		if err != nil {
			got = refused
		}
		if got != tt.want {
			t.Errorf("%s %s = %q (%v), want %q", tt.typ, tt.literal, got, err, tt.want)
		}
	}
}

func TestTheYearZeroIsNoOtherDate(t *testing.T) {
	for _, tt := range []struct {
		kind schema.Kind
		literal
	}{
		{schema.Date, literal{formTime, " 0000-03-04 00:00:00", "SYYYY-MM-DD HH24:MI:SS"}},
		{schema.Date, literal{formTime, "0000-00-00 00:00:00", "YYYY-MM-DD HH24:MI:SS"}},
		{schema.Date, literal{formTime, "04.03.0000 00:00:00", "DD.MM.YYYY HH24:MI:SS"}},
		{schema.Timestamp, literal{form: formTime, text: "0000-01-02 00:00:00.123456789"}},
		{schema.TimestampTZ, literal{form: formTime, text: "0000-03-04 00:00:00. +02:00"}},
		{schema.TimestampLTZ, literal{form: formTime, text: "0000-03-04 00:00:00."}},
		{schema.Date, literal{form: formHex, text: "64640304010101"}},
		{schema.Date, literal{form: formHex, text: "64640000010101"}},
		{schema.TimestampTZ, literal{form: formHex, text: "6464030401010100000000163c"}},
		{schema.TimestampLTZ, literal{form: formHex, text: "64640304010101"}},
	} {
		if v, err := new(database).value(tt.literal, schema.Type{Kind: tt.kind, Scale: 9}); !errors.Is(err, orabytes.ErrYearZero) {
			t.Errorf("%s %s = %q, %v; want ErrYearZero", tt.kind, tt.text, v.Text, err)
		}
	}
}

func FuzzSQLRedo(f *testing.F) {
	f.Add(uint8(0), `insert into "S"."T"("ID","N") values ('7',UNISTR('\0416') || 'O''Neil');`)
	f.Add(uint8(1), `delete from "S"."T" a where a."ID" = HEXTORAW('c12b') and a."S" = Unsupported Type and ROWID = 'AAA'`)
	f.Add(uint8(2), `update "S"."T" set "D" = TO_DATE('09.03.2024 14:05:07', 'DD.MM.YYYY HH24:MI:SS') where "N" IS NULL`)
	f.Add(uint8(2), `update "S"."T" set "A" = TO_TIMESTAMP_TZ('-0044-03-09 14:05:07.5 +05:30'), "B" = TO_DSINTERVAL('-04 05:12:10.5')`)
	f.Add(uint8(0), `insert into "S"."T"("A","B") values (HEXTORAW('787c0309140608000000008190'),HEXTORAW('800000003c3c3b62329b00'))`)
	kinds := []schema.Kind{
		schema.Number, schema.BinaryFloat, schema.Varchar, schema.NVarchar, schema.Date, schema.TimestampTZ,
		schema.TimestampLTZ, schema.IntervalYM, schema.IntervalDS, schema.Raw, schema.Clob,
	}
	f.Fuzz(func(t *testing.T, op uint8, sql string) {
		var p redoParser
		if p.parse(opInsert+operation(op%3), sql) != nil {
			return
		}
		for _, a := range append(p.set, p.where...) {
			for _, kind := range kinds {
				typ := schema.Type{Kind: kind}
				if v, err := new(database).value(a.value, typ); err == nil && v.State == schema.Known {
					if again, err := typ.Parse(v.Text); err != nil || again != v.Text {
						t.Errorf("%s %q is not canonical: it reads back as %q (%v)", kind, v.Text, again, err)
					}
				}
			}
		}
	})
}
