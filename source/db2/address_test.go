package db2

import (
	"strings"
	"testing"
)

func TestAPasswordStaysOneValue(t *testing.T) {
	a, err := parseAddress("db2://app:a%3BUID=root@host/shop")
	if err != nil || !strings.Contains(a.connection, ";PORT=50000;PROTOCOL=TCPIP;UID=app;PWD={a;UID=root};") {
		t.Errorf("got %q and the error %v", a.connection, err)
	}
}

func TestBadAddresses(t *testing.T) {
	for rest, want := range map[string]string{
		"@host":            "of the form",
		"#x@host/db":       "of the form",
		"%3B%7D@host/db":   "cannot pass the value of PWD",
		"@host/db?pol=1":   "unknown option",
		"@host/db?poll=1h": "from 1ms to 1m", "@host/db?odbc.pwd=x": "set already", "@host/db?prune_set=a'b": "up to 18",
	} {
		_, err := parseAddress("db2://app:secret" + rest)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave the error %v, want %q", rest, err, want)
		}
	}
}
