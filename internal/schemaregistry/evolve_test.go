package schemaregistry

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"pgregory.net/rapid"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// everyAvroType has a column type for each that a field can hold, and some that share a field.
var everyAvroType = []string{
	"NUMBER(1)", "NUMBER(18)", "NUMBER(19)", "INTEGER", "NUMBER(10,2)", "NUMBER(38,38)", "NUMBER(4,7)", "NUMBER(38,127)",
	"NUMBER(5,-2)", "NUMBER(38,-84)", "NUMBER", "FLOAT", "BINARY_FLOAT", "BINARY_DOUBLE",
	"DATE", "TIMESTAMP(6)", "TIMESTAMP(7)", "TIMESTAMP(9) WITH TIME ZONE", "TIMESTAMP(3) WITH LOCAL TIME ZONE",
	"INTERVAL YEAR(9) TO MONTH", "INTERVAL DAY(9) TO SECOND(9)",
	"CHAR(99)", "NCHAR(99)", "VARCHAR2(99)", "NVARCHAR2(99)", "LONG", "CLOB", "NCLOB", "XMLTYPE", "JSON", "ROWID",
	"RAW(99)", "LONG RAW", "BLOB", "BOOLEAN", "VECTOR",
}

// tableAfter applies a statement to a table of APP, or to nil.
func tableAfter(t rapid.TB, before *schema.Table, statement string) *schema.Table {
	s, err := ddl.Parse(statement, "APP")
	if err != nil {
		t.Fatal(err)
	}
	table, err := s.Apply(before)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// An evolution takes the table APP.T through statements, under a prefix of its own.
type evolution struct {
	Options
	table    *schema.Table
	encoding *event.Encoding
}

func registryURL(t *testing.T) string {
	s, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Registry: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.RegistryURL
}

// apply evolves twice, each time with a new client, as a source does that crashes in between.
func (e *evolution) apply(t *testing.T, statement string) {
	if strings.HasPrefix(statement, "(") {
		e.table, e.encoding, statement = nil, nil, "CREATE TABLE t "+statement
	} else {
		statement = "ALTER TABLE t " + statement
	}
	after := tableAfter(t, e.table, statement)
	var results [2]*event.Encoding
	for i := range results {
		r, err := New(e.Options)
		if err == nil {
			results[i], err = r.Evolve(t.Context(), after, e.table, e.encoding)
		}
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Fatalf("%s gave %+v, and then %+v", statement, results[0], results[1])
	}
	e.table, e.encoding = after, results[0]
}

func fieldNames(fields []event.Field) string {
	var names []string
	for _, f := range fields {
		if f.Superseded {
			f.Name = "(" + f.Name + ")"
		}
		names = append(names, f.Name)
	}
	return strings.Join(names, " ")
}

func TestFieldsEvolve(t *testing.T) {
	const sameValue, sameKey, sameBoth = "value", "key", "key value"
	// A step in parentheses makes the table anew, and any other alters it. Superseded
	// fields are in parentheses. same names the schemas that the last step keeps.
	tests := []struct{ name, steps, key, value, same string }{
		{"a column is added", "(id DATE PRIMARY KEY); ADD v DATE", "ID", "ID V", sameKey},
		{"dropped", "(id DATE PRIMARY KEY, v DATE); DROP COLUMN v", "ID", "ID", sameKey},
		{"renamed", "(id DATE PRIMARY KEY); RENAME COLUMN id TO no", "ID", "NO", sameKey},
		{"widened", "(id NUMBER(3) PRIMARY KEY, v NUMBER(5,2), s CHAR(1)); MODIFY (id NUMBER(18), v NUMBER(38,2), s VARCHAR2(9))",
			"ID", "ID V S", sameBoth},
		{"float is promoted", "(v BINARY_FLOAT); MODIFY v BINARY_DOUBLE", "", "V", sameKey},
		{"but not demoted", "(v BINARY_FLOAT); MODIFY v BINARY_DOUBLE; MODIFY v BINARY_FLOAT", "", "V__2 (V)", sameKey},
		{"another scale", "(v NUMBER(9,2)); MODIFY v NUMBER(10,3)", "", "V__2 (V)", sameKey},
		{"a long that means a time", "(v NUMBER(9)); MODIFY v DATE", "", "V__2 (V)", sameKey},
		{"a string that means a number", "(v CHAR(9)); MODIFY v NUMBER", "", "V__2 (V)", sameKey},
		{"an earlier type again", "(v NUMBER(9)); MODIFY v DATE; MODIFY v NUMBER(5)", "", "V (V__2)", sameKey},
		{"old fields go with their column", "(a DATE, v NUMBER(9)); MODIFY v DATE; DROP COLUMN v", "", "A", sameKey},
		{"a name returns with its type", "(a DATE, v DATE); DROP COLUMN v; ADD v DATE", "", "A V", sameKey},
		{"with another", "(a DATE, v DATE); DROP COLUMN v; ADD v CHAR(1)", "", "A V__2", sameKey},
		{"in another table", "(id DATE PRIMARY KEY); (id CHAR(1) PRIMARY KEY)", "ID__2", "ID__2", ""},
		{"a column has the next name", "(v DATE, v__2 CHAR(1)); MODIFY v CHAR(1)", "", "V__3 V__2 (V)", sameKey},
		{"or asks for it", "(v DATE); MODIFY v CHAR(1); ADD v__2 CHAR(1)", "", "V__2 V__2__2 (V)", sameKey},
		{"the key is retyped", "(id NUMBER(9) PRIMARY KEY); MODIFY id NUMBER", "ID__2", "ID__2 (ID)", ""},
		{"another key", "(a DATE PRIMARY KEY, b DATE); DROP PRIMARY KEY; ADD PRIMARY KEY (b, a)", "B A", "A B", sameValue},
		{"a renamed table starts afresh", "(v DATE); MODIFY v CHAR(1); RENAME TO u", "", "V", sameKey},
		{"keep-name", "(id DATE PRIMARY KEY); MODIFY id CHAR(1)", "ID", "ID", ""},
	}
	url := registryURL(t)
	for i, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			prefix := event.Prefix(fmt.Sprint("p", i))
			e := evolution{Options: Options{URL: url, Prefix: prefix, KeepNames: tt.name == "keep-name"}}
			var was *event.Encoding
			for step := range strings.SplitSeq(tt.steps, "; ") {
				was = e.encoding
				e.apply(t, step)
			}
			if key, value := fieldNames(e.encoding.Key), fieldNames(e.encoding.Value); key != tt.key || value != tt.value {
				t.Errorf("the key is %q and the value %q, want %q and %q", key, value, tt.key, tt.value)
			}
			if (was.KeySchema == e.encoding.KeySchema) != strings.Contains(tt.same, sameKey) ||
				(was.ValueSchema == e.encoding.ValueSchema) != strings.Contains(tt.same, sameValue) {
				t.Errorf("the encoding went from %+v to %+v, but should keep just %q", was, e.encoding, tt.same)
			}
		})
	}
}

// The library judges Avro's own rules. It passes a change of scale or of
// meaning, so the test also checks that a name keeps what it holds.
func TestAnyHistoryIsBackwardCompatible(t *testing.T) {
	names := rapid.SampledFrom([]string{"A", "B", "A__2", "A__3"})
	var types []schema.Type
	for _, typ := range everyAvroType {
		types = append(types, tableAfter(t, nil, "CREATE TABLE t (v "+typ+")").Columns[0].Type)
	}
	if flag.Lookup("rapid.seed").Value.String() == "0" { // the same cases each time, unless others are asked for
		_ = flag.Set("rapid.seed", "1")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, func(t *rapid.T) {
		history, held := subjectHistory{}, map[string]schema.Type{}
		table, was := &schema.Table{Name: schema.Name{Owner: "APP", Table: "T"}}, &event.Encoding{}
		var versions []avro.Schema
		for id := range 12 {
			next, name := table.Clone(), names.Draw(t, "name")
			switch i, other := next.IndexOfName(name), names.Draw(t, "other"); {
			case i < 0:
				next.Columns = append(next.Columns, schema.Column{ID: id + 1, Name: name, Type: rapid.SampledFrom(types).Draw(t, "type")})
			case other == name:
				next.Columns = append(next.Columns[:i], next.Columns[i+1:]...)
			case next.IndexOfName(other) < 0 && rapid.Bool().Draw(t, "rename"):
				next.Columns[i].Name = other
			default:
				next.Columns[i].Type = rapid.SampledFrom(types).Draw(t, "type")
			}
			table, was = next, &event.Encoding{Value: history.valueFields(next, table, was)}
			text, _ := json.Marshal(valueSchema("p", table, was.Value))
			history.add(rowFields(string(text)))

			reader, err := avro.ParseWithCache(string(text), "", new(avro.SchemaCache))
			for i := 0; err == nil && i < len(versions); i++ {
				err = avro.NewSchemaCompatibility().Compatible(reader, versions[i])
			}
			versions = append(versions, reader)
			if err != nil {
				t.Fatalf("version %d, of the fields %s: %v", len(versions), fieldNames(was.Value), err)
			}
			seen := map[string]bool{}
			for _, f := range was.Value {
				past, used := held[f.Name]
				promoted := past.Kind == schema.BinaryFloat && f.Holds.Kind == schema.BinaryDouble
				if used && past != f.Holds && !promoted || seen[f.Name] {
					t.Fatalf("of the fields %s, %s holds a %s after a %s", fieldNames(was.Value), f.Name, f.Holds, past)
				}
				held[f.Name], seen[f.Name] = f.Holds, true
			}
		}
	})
}
