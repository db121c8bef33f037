package db2

import (
	goscanner "go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func TestAChunksEndIsFoundWithoutOffset(t *testing.T) {
	integer := declared{owner: "SYSIBM", name: "INTEGER"}.exact()
	table := &schema.Table{
		Name: schema.Name{Owner: "APP", Table: "T"}, Columns: []schema.Column{{ID: 1, Name: "ID", Type: integer}}, Key: []int{1},
	}
	from, args, err := nthRow(table, source.Key{"7"}, 500)
	const want = `(SELECT T."ID", ROW_NUMBER() OVER (ORDER BY T."ID") AS REDOLINE_ROW FROM "APP"."T" T` +
		` WHERE T."ID" > CAST(CAST(? AS VARCHAR(254)) AS INTEGER) ORDER BY T."ID" FETCH FIRST 500 ROWS ONLY) T WHERE T.REDOLINE_ROW = 500`
	if from != want || !slices.Equal(args, []any{"7"}) || err != nil {
		t.Errorf("got %s with %v and the error %v\nwant %s", from, args, err, want)
	}
}

// tooNew matches what PostgreSQL, which stands in for Db2, takes and Db2 has only from version 11.1 on.
var tooNew = regexp.MustCompile(`\b(OFFSET|LIMIT|ISNULL|NOTNULL|OVERLAPS|FETCH NEXT|IS (NOT )?(TRUE|FALSE|DISTINCT))\b|::|FETCH FIRST \?|` +
	`\b(USING|NOW|BTRIM|STRPOS|TO_HEX|DATE_PART|DATE_TRUNC|REGEXP_\w+) ?\(|\bAS (BOOLEAN|BINARY|VARBINARY|INT[248]|FLOAT[48])\b`)

func TestNoSQLIsNewerThanVersion105(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	queries := 0
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		for _, text := range stringsIn(t, file) {
			queries += strings.Count(text, "SELECT ")
			if found := tooNew.FindString(text); found != "" {
				t.Errorf("%s has %q, which Db2 10.5 lacks, in %s", file, found, text)
			}
		}
	}
	if queries == 0 {
		t.Error("no query was looked at")
	}
}

// stringsIn returns the string literals of a Go file.
func stringsIn(t *testing.T, file string) (all []string) {
	code, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var s goscanner.Scanner
	s.Init(token.NewFileSet().AddFile(file, -1, len(code)), code, nil, 0)
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.EOF:
			return all
		case token.STRING:
			all = append(all, text)
		}
	}
}
