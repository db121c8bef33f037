package embedded

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
)

func parsedEnvelope(t *testing.T, fields []string) avro.Schema {
	schema, err := parseSchema(envelope(strings.Join(fields, ",")).Schema)
	check(t, err)
	return schema
}

func TestAnAddedColumnIsTriedAgainstOneVersion(t *testing.T) {
	var past subjectPast
	var fields []string
	for version := 1; version <= 20; version++ {
		fields = append(fields, optional(fmt.Sprint("C", version), `"long"`))
		past.add(version, parsedEnvelope(t, fields))
	}
	next := parsedEnvelope(t, append(fields, optional("NEW", `"long"`)))
	if got := past.standIns(next); !slices.Equal(got, []int{20}) {
		t.Errorf("it is tried against the versions %v", got)
	}
}

func randomFields(random *rand.Rand) (fields []string) {
	types := []string{
		`"long"`, `"long"`, `"long"`, `"long"`, `"long"`, `"int"`, `"double"`, `{"type":"long","logicalType":"timestamp-micros"}`,
		`{"type":"array","items":"long"}`, `{"type":"record","name":"R%d","fields":[{"name":"X","type":"long"}]}`,
		`{"type":"record","name":"R%d","fields":[]}`,
	}
	for i := range 4 {
		name, avroType := fmt.Sprint("C", i), strings.ReplaceAll(types[random.IntN(len(types))], "%d", fmt.Sprint(i))
		switch n := random.IntN(30); {
		case n == 0:
			fields = append(fields, fmt.Sprintf(`{"name":"A%d","aliases":[%q],"type":["null",%s],"default":null}`, i, name, avroType))
		case n == 1:
			fields = append(fields, optional(name, `"Value"`))
		case n < 5:
			fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s}`, name, avroType))
		case n < 16:
			fields = append(fields, optional(name, avroType))
		}
	}
	return fields
}

func TestStandInsJudgeAsAllVersionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	for range 800 {
		var past subjectPast
		var schemas []avro.Schema
		for version := range 4 {
			schemas = append(schemas, parsedEnvelope(t, randomFields(random)))
			past.add(version, schemas[version])
		}
		reader := parsedEnvelope(t, randomFields(random))
		unreadable := func(version int) bool { return canRead(reader, schemas[version]) != nil }
		want := slices.ContainsFunc(past.versions, unreadable)
		if got := slices.ContainsFunc(past.standIns(reader), unreadable); got != want {
			t.Fatalf("refused = %t, want %t, for %s after %s", got, want, reader, schemas)
		}
		verdicts[want]++
	}
	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Errorf("the verdicts are one-sided: %v", verdicts)
	}
}

func TestDeletedVersionsAreNeitherFoundNorHeldAgainstASchema(t *testing.T) {
	client := registryClient(t, open(t, Options{Dir: t.TempDir(), Registry: true}).RegistryURL)
	setLevel(t, client, "s", sr.CompatBackwardTransitive)
	long, text := envelope(optional("A", `"long"`)), envelope(optional("A", `"string"`))
	for _, schema := range []sr.Schema{long, envelope(optional("B", `"long"`)), envelope(optional("C", `"long"`))} {
		_, err := client.CreateSchema(t.Context(), "s", schema)
		check(t, err)
	}
	respaced := sr.Schema{Schema: strings.ReplaceAll(long.Schema, ",", " , ")}
	if found, err := client.LookupSchema(t.Context(), "s", respaced); err != nil || found.Version != 1 {
		t.Errorf("with other blanks, got %+v, %v; want version 1", found, err)
	}
	if _, err := client.CreateSchema(t.Context(), "s", text); statusOf(err) != http.StatusConflict {
		t.Errorf("before the delete: %v; want 409", err)
	}

	check(t, client.DeleteSchema(t.Context(), "s", 1, sr.SoftDelete))
	if _, err := client.LookupSchema(t.Context(), "s", long); statusOf(err) != http.StatusNotFound {
		t.Errorf("looking up the deleted version: %v; want 404", err)
	}
	if created, err := client.CreateSchema(t.Context(), "s", text); err != nil || created.Version != 4 {
		t.Errorf("after the delete, got %+v, %v; want version 4", created, err)
	}
}
