// Package sequoia reads the URL of a SequoiaDB target, and says what a SQL instance must be like.
package sequoia

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Engine is SequoiaDB's storage engine.
const Engine = "SequoiaDB"

var errURL = errors.New("it is not of the form sequoiadb://user:password@host:3306/database; " +
	"in the user and password, write # as %23, ? as %3F, @ as %40 and / as %2F")

// An Address is a URL that has been read.
type Address struct {
	// MySQL is the mysql:// URL of the instance.
	MySQL                 string
	Engine                string
	Partitioned, Extremes bool
}

var options = map[string]struct{ pattern, wanted string }{
	"engine":            {`\w{1,64}`, "the name of a storage engine"},
	"partition":         {`key|off`, "key or off"},
	"extremes":          {`refuse|text`, "refuse or text"},
	"triggers":          {`suppress|fire`, "suppress or fire"},
	"tls":               {`true|false|skip-verify|preferred`, "true, false, skip-verify or preferred"},
	"timeout":           {`\d{1,6}(ms|s|m)`, "a time such as 30s"},
	"lock_wait_timeout": {`\d{1,6}`, "a number of seconds"},
	"wait_timeout":      {`\d{1,6}`, "a number of seconds"},
}

// Parse reads a URL. Its errors quote nothing that could be part of a password.
func Parse(text string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "sequoiadb" || u.Hostname() == "" || u.Fragment != "" ||
		strings.Contains(u.EscapedPath()+u.RawQuery, "@") { // part of the password was taken for the host
		return Address{}, errURL
	}
	given, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return Address{}, errURL
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch option, known := options[name]; {
		case !known:
			names := slices.Sorted(maps.Keys(options))
			return Address{}, fmt.Errorf("%.30q is no option of SequoiaDB; there are %s", name, strings.Join(names, ", "))
		case len(given[name]) > 1 || !regexp.MustCompile(`^(`+option.pattern+`)$`).MatchString(given.Get(name)):
			return Address{}, fmt.Errorf("the option %s must be given once, as %s", name, option.wanted)
		}
	}
	a := Address{
		Engine:      cmp.Or(given.Get("engine"), Engine),
		Partitioned: given.Get("partition") != "off",
		Extremes:    given.Get("extremes") == "text",
	}
	given.Del("engine")
	given.Del("partition")
	u.Scheme, u.RawQuery = "mysql", given.Encode()
	a.MySQL = u.String()
	return a, nil
}

// IsNative reports whether the engine is SequoiaDB's own.
func (a Address) IsNative() bool { return strings.EqualFold(a.Engine, Engine) }

// A Querier is a *sql.DB or a *sql.Conn.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Lacks returns why an instance cannot commit rows and progress together, or nothing.
func (a Address) Lacks(ctx context.Context, db Querier) (string, error) {
	engines, err := pairs(ctx, db, `SELECT engine, coalesce(transactions, 'NO') `+
		`FROM information_schema.engines WHERE support IN ('YES', 'DEFAULT')`)
	if err != nil {
		return "", err
	}
	variables, err := pairs(ctx, db, `SHOW VARIABLES LIKE 'sequoiadb%'`)
	return a.judge(engines, variables), err
}

func (a Address) judge(engines, variables map[string]string) string {
	switch transactions, ok := engines[strings.ToLower(a.Engine)]; {
	case !ok:
		return "the server has no engine " + a.Engine + ", so give the address of one of SequoiaDB's MySQL or MariaDB instances"
	case a.IsNative() && variables["sequoiadb_use_transaction"] != "ON":
		return "sequoiadb_use_transaction is not ON, so a crash could apply rows twice; turn it on"
	case a.IsNative() && variables["sequoiadb_execute_only_in_mysql"] == "ON":
		return "sequoiadb_execute_only_in_mysql is ON, so nothing would reach SequoiaDB; turn it off"
	case transactions != "YES":
		return "the engine " + a.Engine + " has no transactions, so choose another"
	}
	return ""
}

// pairs reads a query of two columns, and puts the first in lower case.
func pairs(ctx context.Context, db Querier, query string) (map[string]string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := map[string]string{}
	for rows.Next() {
		var name string
		var value sql.NullString
		if err := rows.Scan(&name, &value); err != nil {
			return nil, err
		}
		all[strings.ToLower(name)] = value.String
	}
	return all, rows.Err()
}
