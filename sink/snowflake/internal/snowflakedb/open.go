package snowflakedb

import (
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/snowflakedb/gosnowflake"

	_ "github.com/redoline/redoline/sink/snowflake/internal/snowflakedb/quiet" // before the driver runs
)

func init() { gosnowflake.GetLogger().SetOutput(io.Discard) } // what it would log is returned too

// Open reads the key. It does not connect.
func (a *Address) Open() (*sql.DB, error) {
	key, err := readKey(a.keyFile)
	if err != nil {
		return nil, fmt.Errorf("the option private_key_file: %w", err)
	}
	c := gosnowflake.Config{
		Account: a.Account, User: a.User, Database: a.Database, Warehouse: a.Warehouse, Role: a.Role, Application: "Redoline",
		Authenticator: gosnowflake.AuthTypeJwt, PrivateKey: key,
		DisableTelemetry: true, //nolint:staticcheck // the session's parameter alone takes effect only after the log-in
	}
	if e := a.endpoint; e != nil {
		c.Protocol, c.Host, c.DisableOCSPChecks = e.Scheme, e.Hostname(), isLocal(e)
		c.Port, _ = strconv.Atoi(cmp.Or(e.Port(), "443")) // url.Parse has let only digits pass
	}
	db := sql.OpenDB(connector{c})
	db.SetConnMaxLifetime(time.Hour) // well before the session's token runs out
	return db, nil
}

// A connector gives each session parameters of its own, as the driver writes to them.
type connector struct{ config gosnowflake.Config }

func (connector) Driver() driver.Driver { return gosnowflake.SnowflakeDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	c.config.Params = map[string]*string{
		"AUTOCOMMIT": new("true"), "QUOTED_IDENTIFIERS_IGNORE_CASE": new("false"), "ABORT_DETACHED_QUERY": new("true"),
		"CLIENT_TELEMETRY_ENABLED": new("false"), "QUERY_TAG": new("redoline"), "TIMEZONE": new("UTC"),
	}
	return gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, c.config).Connect(ctx)
}

func readKey(path string) (*rsa.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, e.Err // without the path, in whose place someone may have put the key
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(*rsa.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("the file holds no RSA key in unencrypted PKCS #8; make one of it with openssl pkcs8 -topk8 -nocrypt")
}

// Array returns the argument that binds a column of many rows.
func Array(values []string) any { return gosnowflake.Array(&values) }

// Failure returns the number and SQLSTATE of an error of the server, or 0 and nothing.
func Failure(err error) (number int, state string) {
	if e, ok := errors.AsType[*gosnowflake.SnowflakeError](err); ok {
		return e.Number, e.SQLState
	}
	return 0, ""
}
