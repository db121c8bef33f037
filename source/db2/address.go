package db2

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An address is what a db2:// URL says.
type address struct {
	// connection is for ODBC, and holds the password.
	connection     string
	user, database string
	// control is the schema of Capture's control tables.
	control string
	// poll is the pause between polls, and recount that between two counts of a table, or 0 for none.
	poll, recount time.Duration
	// pruneSet is the SET_NAME of our row in IBMSNAP_PRUNE_SET, or empty.
	pruneSet string
}

var (
	errForm = errors.New("the URL must be of the form db2://user:password@host:50000/database, with special characters percent-encoded")
	keyword = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	setName = regexp.MustCompile(`^[A-Z0-9_]{1,18}$`)
)

var ownOptions = []string{"driver", "schema", "poll", "recount", "prune_set"}

// parseAddress quotes no value in its errors, as any may be a secret.
func parseAddress(text string) (a address, err error) {
	u, err := url.Parse(text)
	if err != nil {
		return a, errForm
	}
	options, err := url.ParseQuery(u.RawQuery)
	a = address{user: u.User.Username(), database: strings.TrimPrefix(u.Path, "/"), control: "ASN", poll: time.Second, recount: time.Hour}
	if err != nil || u.Hostname() == "" || a.user == "" || a.database == "" || u.Fragment != "" {
		return a, errForm
	}
	password, _ := u.User.Password()
	keywords := [][2]string{
		{"DRIVER", "Db2"}, {"DATABASE", a.database}, {"HOSTNAME", u.Hostname()}, {"PORT", cmp.Or(u.Port(), "50000")},
		{"PROTOCOL", "TCPIP"}, {"UID", a.user}, {"PWD", password},
		{"TxnIsolation", "2"},   // cursor stability, whatever db2cli.ini says
		{"LongDataCompat", "1"}, // the Go driver knows none of IBM's codes for LOBs
		{"BitData", "1"},
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		value := options.Get(name)
		switch key, forODBC := strings.CutPrefix(name, "odbc."); {
		case !slices.Contains(ownOptions, name) && (!forODBC || !keyword.MatchString(key)):
			return a, errors.New("the URL has an unknown option; it takes driver, schema, poll, recount, prune_set and odbc.KEYWORD")
		case value == "" || len(options[name]) > 1:
			return a, fmt.Errorf("the option %s needs one value", name)
		case name == "driver":
			keywords[0][1] = value
		case name == "schema":
			a.control = strings.ToUpper(value)
		case name == "poll":
			a.poll, err = time.ParseDuration(value)
			if err != nil || a.poll < time.Millisecond || a.poll > time.Minute {
				return a, errors.New("the option poll must be a time from 1ms to 1m, such as 500ms")
			}
		case name == "recount":
			a.recount, err = time.ParseDuration(value)
			if err != nil || a.recount < 0 {
				return a, errors.New("the option recount must be a time such as 30m, or 0 for never")
			}
		case name == "prune_set":
			a.pruneSet = strings.ToUpper(value)
			if !setName.MatchString(a.pruneSet) {
				return a, errors.New("the option prune_set must be a name of up to 18 letters, digits and underscores")
			}
		case slices.ContainsFunc(keywords, func(k [2]string) bool { return strings.EqualFold(k[0], key) }):
			return a, fmt.Errorf("the option %s is for a keyword that is set already; leave it out", name)
		default:
			keywords = append(keywords, [2]string{key, value})
		}
	}
	a.connection, err = connectionString(keywords)
	return a, err
}

func connectionString(keywords [][2]string) (string, error) {
	var b strings.Builder
	for _, k := range keywords {
		value := k[1]
		braces := strings.ContainsAny(value, ";{") || strings.TrimSpace(value) != value
		if braces && strings.Contains(value, "}") || strings.Contains(value, "\x00") {
			return "", fmt.Errorf("ODBC cannot pass the value of %s, "+
				"which has a NUL, or } together with ; or { or a blank at its end; choose another", k[0])
		}
		if braces {
			value = "{" + value + "}"
		}
		b.WriteString(k[0] + "=" + value + ";")
	}
	return b.String(), nil
}
