// Package snowflaketest stands in for Snowflake, for tests. It shares no code with the target.
package snowflaketest

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/testcontainers"
)

var testKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// AddressOf returns the URL of a server on loopback, with a key file.
func AddressOf(t testing.TB, endpoint string) string {
	key, err := testKey()
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	path := filepath.Join(t.TempDir(), "key.p8")
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	return "snowflake://LOADER@org-account/DB?" + url.Values{"private_key_file": {path}, "endpoint": {endpoint}}.Encode()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A StandIn speaks as much of Snowflake's protocol as the driver needs, and keeps the data in PostgreSQL.
type StandIn struct {
	// Address is as in REDOLINE_SINK, and Postgres is the URL of the database that holds the data.
	Address, Postgres string
	sessions          sync.Map
	translator
	// ddl keeps two CREATE IF NOT EXISTS apart, which PostgreSQL does not.
	ddl sync.Mutex
	// After, if set, sees each statement that has run, and may put an error in its answer's place.
	After func(statement string) error
	// Environment is what the driver last said of its machine.
	Environment sync.Map
}

//go:embed standin.sql
var script string

// New starts an empty stand-in, which ends with the test.
func New(t testing.TB) *StandIn {
	s := &StandIn{Postgres: testcontainers.Postgres(t)}
	must(t, replica.Exec(t.Context(), s.Postgres+"&default_query_exec_mode=simple_protocol", script))
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.Address = AddressOf(t, server.URL)
	return s
}

type object = map[string]any

func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Data struct {
			Token       string
			Environment object `json:"CLIENT_ENVIRONMENT"`
		}
		SQLText  string
		Bindings map[string]binding
	}
	_ = json.NewDecoder(r.Body).Decode(&request) // some have no body
	token := strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("Authorization"), `Snowflake Token="`), `"`)
	session, _ := s.sessions.Load(token)
	data, err := object{}, error(nil)
	switch r.URL.Path {
	case "/session/v1/login-request":
		for name, value := range request.Data.Environment {
			s.Environment.Store(name, value)
		}
		data["token"], err = s.logIn(request.Data.Token)
	case "/queries/v1/query-request":
		data, err = s.query(session.(*pgconn.PgConn), request.SQLText, request.Bindings)
		if err == nil && s.After != nil {
			err = s.After(request.SQLText)
		}
	case "/session":
		err = session.(*pgconn.PgConn).Close(context.Background())
	default:
		err = errors.New("the stand-in has no " + r.URL.Path)
	}
	answer := object{"success": true, "data": data}
	if err != nil {
		state := "08006"
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			state = strings.Replace(e.Code, "3F000", "02000", 1) // no such schema
		}
		answer = object{"success": false, "code": "002003", "message": err.Error(), "data": object{"sqlState": state}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *StandIn) logIn(signed string) (token string, err error) {
	key, _ := testKey()
	publicKey := func(*jwt.Token) (any, error) { return &key.PublicKey, nil }
	if _, err := jwt.Parse(signed, publicKey, jwt.WithSubject("ORG-ACCOUNT.LOADER")); err != nil {
		return "", err
	}
	conn, err := pgconn.Connect(context.Background(), s.Postgres)
	token = rand.Text()
	s.sessions.Store(token, conn)
	return token, err
}

func (s *StandIn) query(conn *pgconn.PgConn, statement string, bindings map[string]binding) (object, error) {
	translated := s.translate(statement, bindings)
	if verb, _, _ := strings.Cut(statement, " "); verb == "CREATE" || verb == "ALTER" || verb == "DROP" {
		s.ddl.Lock()
		defer s.ddl.Unlock()
		translated = "COMMIT; " + translated
	}
	const selects, writes = 0x1000, 0x3000
	data := object{"queryResultFormat": "json", "statementTypeId": selects}
	results := conn.Exec(context.Background(), translated)
	for results.NextResult() {
		result, columns, rows := results.ResultReader(), []object{}, [][]*string{}
		for _, f := range result.FieldDescriptions() {
			columns = append(columns, object{"name": *s.restore([]byte(f.Name)), "type": "text"})
		}
		for result.NextRow() {
			rows = append(rows, nil)
			for _, value := range result.Values() {
				rows[len(rows)-1] = append(rows[len(rows)-1], s.restore(value))
			}
		}
		if tag, _ := result.Close(); len(columns) == 0 {
			columns, rows = []object{{"name": "rows", "type": "fixed"}}, [][]*string{{new(fmt.Sprint(tag.RowsAffected()))}}
			data["statementTypeId"] = writes
		}
		data["rowtype"], data["rowset"], data["total"] = columns, rows, len(rows)
	}
	return data, results.Close()
}
