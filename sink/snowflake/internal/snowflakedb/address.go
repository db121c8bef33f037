// Package snowflakedb is what the Snowflake target and its check share: the
// URL, and the connection. No other package imports the driver.
package snowflakedb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// An Address is a URL that has been read.
type Address struct {
	User, Account, Database, Warehouse, Role string
	// SoftDeletes has new tables mark their deleted rows, and keep them.
	SoftDeletes bool
	// NextMerge returns when the first merge after a time is due.
	NextMerge func(time.Time) time.Time

	keyFile  string
	endpoint *url.URL
}

var (
	errURL = errors.New("it is not of the form snowflake://USER@ORGANIZATION-ACCOUNT/DATABASE?private_key_file=FILE&warehouse=NAME")

	account = regexp.MustCompile(`^[\w-]+$`)
)

// Parse reads a URL. Its errors quote nothing that could be a secret.
func Parse(text string) (*Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "snowflake" || u.Fragment != "" {
		return nil, errURL
	}
	if _, given := u.User.Password(); given {
		return nil, errors.New("it has a password, but the log-in is by key pair; leave that out, and give private_key_file")
	}
	a := &Address{User: u.User.Username(), Account: u.Host, Database: strings.TrimPrefix(u.Path, "/"), NextMerge: every(time.Minute)}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || a.User == "" || !account.MatchString(a.Account) || a.Database == "" || !options.Has("private_key_file") {
		return nil, errURL
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if len(options[name]) > 1 {
			return nil, fmt.Errorf("the option %.30q is given twice", name)
		}
		if err := a.set(name, options.Get(name)); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *Address) set(name, value string) (err error) {
	switch name {
	case "private_key_file":
		a.keyFile = value
	case "warehouse":
		a.Warehouse = value
	case "role":
		a.Role = value
	case "soft_deletes":
		a.SoftDeletes, err = strconv.ParseBool(value)
		if err != nil {
			return errors.New("the option soft_deletes must be true or false")
		}
	case "merge":
		a.NextMerge, err = parseSchedule(value)
	case "endpoint":
		a.endpoint, err = url.Parse(value)
		if err != nil || a.endpoint.Hostname() == "" || a.endpoint.Scheme != "https" && !isLocal(a.endpoint) {
			return errors.New("the option endpoint must be of the form https://host, or http://127.0.0.1:port")
		}
	default:
		return fmt.Errorf("%.30q is no option of Snowflake; "+
			"there are private_key_file, warehouse, role, merge, soft_deletes and endpoint", name)
	}
	return err
}

func isLocal(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() && u.Scheme == "http"
}

// every goes by the clock, so that all tasks wake the warehouse together.
func every(interval time.Duration) func(time.Time) time.Time {
	return func(t time.Time) time.Time { return t.Truncate(interval).Add(interval) }
}

func parseSchedule(text string) (func(time.Time) time.Time, error) {
	if interval, err := time.ParseDuration(text); err == nil && interval >= time.Second {
		return every(interval), nil
	}
	if !strings.HasPrefix(text, "CRON_TZ=") {
		text = "CRON_TZ=UTC " + text
	}
	schedule, err := cron.ParseStandard(text + " ") // it panics at a zone with nothing after it
	if err != nil || schedule.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("the option merge must be a time of a second or more, such as 5m, "+
			"or a cron schedule, such as 0+*/2+*+*+*: %w",
			cmp.Or(err, errors.New("it never comes")))
	}
	return schedule.Next, nil
}
