// Package redisdb reads a Redis target's URL, names its keys, and says what a server must be like.
package redisdb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

func init() { logging.Disable() } // what the client would log is returned too

var errURL = errors.New("it is not of the form redis://user:password@host:6379/0?prefix=text, or rediss:// for TLS; " +
	"in the user and password, write # as %23, ? as %3F, @ as %40 and / as %2F")

// An Address is a URL that has been read.
type Address struct {
	Keys
	options redis.Options
}

// Parse reads a URL. Its errors quote nothing that could be part of a password.
func Parse(text string) (*Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" || u.Fragment != "" ||
		strings.Contains(u.EscapedPath()+u.RawQuery, "@") { // part of the password was taken for the host
		return nil, errURL
	}
	db, errDB := strconv.ParseUint(cmp.Or(strings.TrimPrefix(u.Path, "/"), "0"), 10, 31)
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || errDB != nil {
		return nil, errURL
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch forTLS := slices.Contains([]string{"ca", "cert", "key"}, name); {
		case !forTLS && name != "prefix":
			return nil, fmt.Errorf("%.30q is no option of Redis; there are prefix, ca, cert and key", name)
		case forTLS && u.Scheme != "rediss":
			return nil, fmt.Errorf("the option %s is for TLS; begin the URL with rediss://", name)
		case len(options[name]) > 1:
			return nil, fmt.Errorf("the option %s is given twice", name)
		}
	}

	a := &Address{Keys{options.Get("prefix")}, redis.Options{
		Addr: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379")), Username: u.User.Username(), DB: int(db),
		Protocol: 2, DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		PoolSize: 1, MaxRetries: -1, DialerRetries: 1, // the task does the retrying, and reports the outage
		DialTimeout: 30 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, ContextTimeoutEnabled: true,
	}}
	var hasPassword bool
	a.options.Password, hasPassword = u.User.Password()
	if !hasPassword && a.options.Username != "" {
		return nil, errors.New("it has a user but no password; write user:password@, or :password@ for the default user")
	}
	if u.Scheme == "rediss" {
		a.options.TLSConfig, err = readTLS(u.Hostname(), options)
	}
	return a, err
}

func readTLS(host string, options url.Values) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if options.Has("ca") {
		text, err := os.ReadFile(options.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("the option ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the option ca: %s holds no certificate in PEM", options.Get("ca"))
		}
	}
	if options.Has("cert") || options.Has("key") {
		pair, err := tls.LoadX509KeyPair(options.Get("cert"), options.Get("key"))
		if err != nil {
			return nil, fmt.Errorf("the options cert and key must both name PEM files: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Client returns a client that connects when it is first used.
func (a *Address) Client() *redis.Client { return redis.NewClient(new(a.options)) }
