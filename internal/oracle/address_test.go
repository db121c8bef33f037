package oracle

import (
	"database/sql/driver"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sijms/go-ora/v2/configurations"
)

const (
	login        = "oracle://app:hush@"
	tcpAddress   = "(ADDRESS=(PROTOCOL=TCP)(HOST=127.0.0.1)(PORT=1522))"
	tcpsAddress  = "(ADDRESS = (PROTOCOL = TCPS)(HOST = 127.0.0.2)(PORT = 2484))"
	plainService = "127.0.0.1/ORCL"
)

func descriptor(addresses string) string {
	return "(DESCRIPTION=" + addresses + "(CONNECT_DATA=(SERVER=DEDICATED)(SERVICE_NAME=sales.example)))"
}

// driverConfig is what the driver makes of a URL that has passed through us.
func driverConfig(t *testing.T, text string) *configurations.ConnectionConfig {
	t.Helper()
	a, err := ParseAddress(text, "oracle")
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	config, err := configurations.ParseConfig(a.driverURL(nil))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return config
}

func TestTLSIsOffOnlyIfTheURLSaysSo(t *testing.T) {
	tests := []struct {
		options     string
		tls, verify bool
	}{
		{"", false, true},
		{"ssl=true", true, true},
		{"SSL=yes&ssl%20verify=1", true, true},
		{"ssl=on&SSL VERIFY=On", true, true},
		{"ssl=enable&ssl+verify=false", true, false},
		{"ssl=no", false, true},
		{"connStr=" + descriptor(tcpsAddress), true, true},
	}
	for _, tt := range tests {
		if c := driverConfig(t, login+plainService+"?"+tt.options); c.SSL != tt.tls || c.SSLVerify != tt.verify {
			t.Errorf("%s: TLS is %v, and verification %v", tt.options, c.SSL, c.SSLVerify)
		}
	}
}

func TestADescriptorNeedsNoHostBesideIt(t *testing.T) {
	two := descriptor(tcpAddress + tcpsAddress)
	for _, rest := range []string{
		"/?connStr=" + two, "?CONNSTR=" + url.QueryEscape(two),
		":0/?connstr=" + two + "&pdb=sales", plainService + "?connStr=" + two,
	} {
		c := driverConfig(t, login+rest)
		if len(c.Servers) != 2 || c.Servers[1].NetworkAddr() != "127.0.0.2:2484" || c.ConnectionData() != two || c.Password != "hush" {
			t.Errorf("%s: the driver gets %v and %s", rest, c.Servers, c.ConnectionData())
		}
	}
}

func TestADescriptorMayQuoteAParenthesis(t *testing.T) {
	quoting := descriptor(tcpsAddress + `(SECURITY=(SSL_SERVER_CERT_DN="CN=db :)"))`)
	if c := driverConfig(t, login+"/?connStr="+quoting); c.ConnectionData() != quoting {
		t.Errorf("the driver gets %s", c.ConnectionData())
	}
}

func TestDefaultsAndLimitsReachTheDriver(t *testing.T) {
	c := driverConfig(t, login+plainService)
	if c.PrefetchRows != 1000 || c.ConnectTimeout != time.Minute || c.Servers[0].Port != 1521 {
		t.Errorf("the defaults are %d rows, %v and %v", c.PrefetchRows, c.ConnectTimeout, c.Servers)
	}
	c = driverConfig(t, login+plainService+"?prefetch_rows=25&CONNECTION TIMEOUT=7")
	if c.PrefetchRows != 24 || c.ConnectTimeout != 7*time.Second {
		t.Errorf("got %d rows and %v", c.PrefetchRows, c.ConnectTimeout)
	}
}

func TestSessionsForLOBsOverrideTheURL(t *testing.T) {
	plain, _, err := Connector(login + plainService + "?prefetch_rows=500&lob fetch=inline")
	if err != nil {
		t.Fatal(err)
	}
	for name, tt := range map[string]struct {
		sessions driver.Connector
		prefetch int
		lobs     configurations.LobFetch
	}{
		"few rows":   {ForLOBs(plain), 8, configurations.INLINE},
		"whole LOBs": {ForWholeLOBs(plain), 500, configurations.STREAM},
		"whole LOBs in a container": {
			ForWholeLOBs(InContainer(plain, "PDB")).(containerConnector).charsetConnector, 500, configurations.STREAM,
		},
	} {
		ours := tt.sessions.(*connector)
		c, err := configurations.ParseConfig(ours.address.driverURL(ours.overrides))
		if err != nil || c.PrefetchRows != tt.prefetch || c.Lob != tt.lobs {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
}

func TestABadURLIsRefusedWithoutItsSecrets(t *testing.T) {
	const form = "it is not of the form"
	tests := []struct{ url, want string }{
		{login + "/ORCL", form},
		{"oracle://app:hush#x@" + plainService, form},
		{"oracle://app:x@y/hush@" + plainService, form},
		{"oracle://app:x@y?hush@" + plainService, form},
		{"oracle://app:x@y?hush=1@" + plainService, "unknown option"},
		{login + plainService + "?pdb=A#B&ssl=true", form},
		{login + plainService + "?ssl=true;wallet=/w", form},
		{login + plainService + "?wallet password=100%hush", form},
		{login + plainService + "?wallet password=x&hush", "unknown option"},
		{login + plainService + "?slo=true", "unknown URL option: SLO"},
		{login + plainService + "?ssl=ture", "the option ssl must be"},
		{login + plainService + "?ssl=true&SSL=false", "the option ssl must be given once"},
		{login + plainService + "?ssl verify=", "the option ssl verify must be"},
		{login + plainService + "?prefetch_rows=many", "prefetch_rows must be"},
		{login + plainService + "?connection timeout=-1", "connection timeout must be"},
		{login + plainService + "?connection%20timeout=1s", "the option connection timeout must be a number of seconds"},
		{login + plainService + "?connect timeout=-1", "the option connect timeout must be"},
		{login + plainService + "?read timeout=hush", "the option read timeout must be"},
		{login + descriptor(tcpAddress), "connStr"},
		{login + "\n" + descriptor("\n"+tcpsAddress), "connStr"},
		{"oracle://app:hush\n@" + plainService, "line break"},
		{login + "/?wallet password=hush\nx&connStr=" + descriptor(tcpAddress), "line break"},
		{login + "/?connStr=" + strings.TrimSuffix(descriptor(tcpAddress), ")"), "parentheses"},
		{login + "/?connStr=" + descriptor(tcpAddress) + ")", "parentheses"},
		{login + "/?connStr=" + descriptor("\r\n  "+tcpAddress+"\n  "), "put a TNS descriptor on one line"},
		{login + "/?connStr=sales_high", "a whole TNS descriptor"},
		{login + "/?connStr=" + descriptor(tcpAddress+"(ADDRESS=(HOST=127.0.0.3)(SEND_BUF_SIZE=9))"), "nothing else but PROTOCOL and PORT"},
		{login + "/?ssl=true&connStr=" + descriptor(tcpAddress), "PROTOCOL=TCP"},
		{login + "/?server=127.0.0.3:1521&connStr=" + descriptor(tcpAddress), "both name hosts"},
	}
	for _, tt := range tests {
		_, _, err := Connector(tt.url)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(strings.ToLower(err.Error()), "hush") {
			t.Errorf("%s: got %v, want %q", tt.url, err, tt.want)
		}
	}
}

func TestDescriptorSaysWhatTheURLDoes(t *testing.T) {
	tests := []struct{ rest, want string }{
		{"127.0.0.1:2484/ORCL?ssl=yes&connection timeout=9", "(DESCRIPTION=(ENABLE=BROKEN)(CONNECT_TIMEOUT=9)" +
			"(ADDRESS=(PROTOCOL=TCPS)(HOST=127.0.0.1)(PORT=2484))(CONNECT_DATA=(SERVER=DEDICATED)(SERVICE_NAME=ORCL)))"},
		{"127.0.0.1?sid=XE", "(DESCRIPTION=(ENABLE=BROKEN)(CONNECT_TIMEOUT=60)" +
			"(ADDRESS=(PROTOCOL=TCP)(HOST=127.0.0.1)(PORT=1521))(CONNECT_DATA=(SERVER=DEDICATED)(SID=XE)))"},
		{"/?connStr=" + descriptor(tcpAddress), descriptor(tcpAddress)},
	}
	for _, tt := range tests {
		a, err := ParseAddress(login+tt.rest, "oracle")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := a.Descriptor(); got != tt.want {
			t.Errorf("%s: got %s, %v", tt.rest, got, err)
		}
	}
}
