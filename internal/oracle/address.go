package oracle

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sijms/go-ora/v2/configurations"
)

// An Address is an Oracle URL that has been checked.
type Address struct {
	User, Password string
	// PDB is the option pdb, and Own holds the caller's own options by their names in upper case.
	PDB string
	Own map[string]string

	// url is the driver's, but for its options. Their names are in upper case.
	url     url.URL
	options url.Values
	config  *configurations.ConnectionConfig
}

// The driver's options that we look at.
const (
	optionDescriptor = "CONNSTR"
	optionTLS        = "SSL"
	optionVerify     = "SSL VERIFY"
	optionPrefetch   = "PREFETCH_ROWS"
	optionLOBs       = "LOB FETCH"
)

// timeoutOptions are all the driver's names for a number of seconds.
var timeoutOptions = []string{"CONNECTION TIMEOUT", "CONNECT TIMEOUT", "TIMEOUT", "READ TIMEOUT", "SOCKET TIMEOUT"}

var descriptorAsHost = regexp.MustCompile(`(?i)@/?\s*\(\s*(DESCRIPTION|ADDRESS)(_LIST)?\s*=`)

// ParseAddress reads a URL of the form scheme://user:password@host:port/service,
// or one with a TNS descriptor in the option connStr. The options pdb and own are
// taken out; the others are the driver's. No error quotes a secret.
func ParseAddress(text, scheme string, own ...string) (*Address, error) {
	errForm := fmt.Errorf("it is not of the form %s://user:password@host:1521/service; "+
		"in the user, the password and the options, "+
		"write # as %%23, @ as %%40, / as %%2F, ? as %%3F, & as %%26, ; as %%3B and %% as %%25", scheme)
	if descriptorAsHost.MatchString(text) {
		return nil, fmt.Errorf("a TNS descriptor goes in the option connStr, on one line: "+
			"%s://user:password@/?connStr=(DESCRIPTION=…)", scheme)
	}
	if strings.ContainsAny(text, "\r\n\t") {
		return nil, errors.New("it has a line break or a tab; take those out, and put a TNS descriptor on one line")
	}
	u, err := url.Parse(text)
	if err != nil || u.User.Username() == "" || u.Fragment != "" || strings.Contains(u.EscapedPath(), "@") {
		return nil, errForm // the parser's own error would quote the password
	}
	given, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errForm
	}

	a := &Address{User: u.User.Username(), Own: map[string]string{}, url: *u, options: url.Values{}}
	a.Password, _ = u.User.Password()
	for name, values := range given {
		name = strings.ToUpper(name)
		switch {
		case strings.Contains(name, "@"): // an unescaped password has run into the options
			return nil, errForm
		case name == "PDB":
			a.PDB = strings.ToUpper(values[0])
		case slices.Contains(own, name):
			a.Own[name] = values[0]
		default:
			a.options[name] = append(a.options[name], values...)
		}
	}
	if u.Hostname() == "" && !a.options.Has(optionDescriptor) {
		return nil, errForm
	}
	a.url.Scheme = "oracle"
	if u.Port() == "" {
		a.url.Host = net.JoinHostPort(u.Hostname(), "1521")
	}
	if err := a.checkOptions(); err != nil {
		return nil, err
	}
	return a, nil
}

// checkOptions refuses or respells what the driver would misread in silence.
func (a *Address) checkOptions() error {
	for _, name := range []string{optionTLS, optionVerify} {
		if err := a.respellSwitch(name); err != nil {
			return err
		}
	}
	if a.options.Has(optionDescriptor) {
		if err := a.checkDescriptor(); err != nil {
			return err
		}
	}
	if err := a.choosePrefetch(); err != nil {
		return err
	}
	if err := a.checkTimeouts(); err != nil {
		return err
	}

	var err error
	a.config, err = configurations.ParseConfig(a.driverURL(nil))
	if err != nil && strings.HasPrefix(err.Error(), "unknown URL option") && a.optionsMayHoldSecret() {
		return errors.New("it has an unknown option, which is not shown as it may be part of a password; " +
			"in one, write & as %26 and ? as %3F")
	}
	return err
}

// checkTimeouts names the option at fault, which the driver does not.
func (a *Address) checkTimeouts() error {
	for _, name := range timeoutOptions {
		if !a.options.Has(name) {
			continue
		}
		if seconds, err := strconv.Atoi(a.options.Get(name)); err != nil || seconds < 0 {
			return fmt.Errorf("the option %s must be a number of seconds without a unit, or 0 for no limit", strings.ToLower(name))
		}
	}
	return nil
}

func (a *Address) optionsMayHoldSecret() bool {
	for name := range a.options {
		if strings.Contains(name, "PASS") || strings.Contains(name, "HASH") {
			return true
		}
	}
	return strings.Contains(a.url.RawQuery, "@")
}

// respellSwitch makes an option true or false. The driver reads yes, on and any typo as false.
func (a *Address) respellSwitch(name string) error {
	if !a.options.Has(name) {
		return nil
	}
	switch strings.ToLower(strings.Join(a.options[name], ",")) {
	case "true", "enable", "enabled", "yes", "on", "1":
		a.options.Set(name, "true")
	case "false", "disable", "disabled", "no", "off", "0":
		a.options.Set(name, "false")
	default:
		return fmt.Errorf("the option %s must be given once, as true or false", strings.ToLower(name))
	}
	return nil
}

var descriptorAddress = regexp.MustCompile(`(?i)\(\s*ADDRESS\s*=`)

// checkDescriptor makes the descriptor and the option ssl agree.
func (a *Address) checkDescriptor() error {
	descriptor := a.options.Get(optionDescriptor)
	if !isBalanced(descriptor) {
		return errors.New("the parentheses in the option connStr do not match; it must be a whole TNS descriptor")
	}
	servers, err := configurations.ExtractServers(descriptor)
	if err != nil || len(servers) == 0 || len(servers) != len(descriptorAddress.FindAllString(descriptor, -1)) {
		return errors.New("the option connStr must be a whole TNS descriptor, and each ADDRESS in it must have a HOST, " +
			"and nothing else but PROTOCOL and PORT")
	}
	if a.options.Has("SERVER") {
		return errors.New("the options connStr and server both name hosts; put them all in connStr")
	}
	has := func(protocol string) bool {
		return slices.ContainsFunc(servers, func(s configurations.ServerAddr) bool { return strings.EqualFold(s.Protocol, protocol) })
	}
	if a.options.Get(optionTLS) == "true" && has("TCP") {
		return errors.New("the option ssl asks for TLS, but connStr has an address with PROTOCOL=TCP, which would go without; make it TCPS")
	}
	if has("TCPS") {
		a.options.Set(optionTLS, "true") // or the driver would leave the wallet unread
	}
	return nil
}

var quotedValue = regexp.MustCompile(`"[^"]*"`)

// isBalanced reports whether a descriptor closes just the parentheses that it opens.
func isBalanced(descriptor string) bool {
	depth := 0
	for _, r := range quotedValue.ReplaceAllString(descriptor, "") {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 {
			return false
		}
	}
	return depth == 0
}

func (a *Address) choosePrefetch() error {
	if !a.options.Has(optionPrefetch) {
		a.options.Set(optionPrefetch, "1000") // the default costs a round trip for every few rows of redo
	}
	rows, err := strconv.Atoi(a.options.Get(optionPrefetch))
	if err != nil || rows < 1 {
		return errors.New("the option prefetch_rows must be a number from 1 up")
	}
	if rows == 25 { // at exactly 25 the driver picks its own number, which has broken connections
		a.options.Set(optionPrefetch, "24")
	}
	return nil
}

// driverURL returns the URL for the driver, with some options set otherwise.
func (a *Address) driverURL(overrides map[string]string) string {
	options := url.Values{}
	for name, values := range a.options {
		if name == optionDescriptor {
			name = "connStr" // the one name that the driver wants in a certain case
		}
		options[name] = values
	}
	for name, value := range overrides {
		options.Set(name, value)
	}
	u := a.url
	u.RawQuery = options.Encode()
	return u.String()
}

var plainWord = regexp.MustCompile(`^[\w.:$#-]+$`)

// Descriptor returns the address as Oracle's own client takes it: the option
// connStr, or else a TNS descriptor that says what the URL does.
func (a *Address) Descriptor() (string, error) {
	if a.options.Has(optionDescriptor) {
		return a.options.Get(optionDescriptor), nil
	}
	c := a.config
	kind, name := "SERVICE_NAME", c.ServiceName
	if c.SID != "" {
		kind, name = "SID", c.SID
	}
	if len(c.Servers) == 0 || !plainWord.MatchString(c.Servers[0].Addr) || !plainWord.MatchString(name) {
		return "", errors.New("it needs a plain host and service name, as in @host:1521/service, or else the option connStr")
	}
	// ENABLE=BROKEN turns TCP keepalive on: nothing else ends a call to a dead server.
	return fmt.Sprintf("(DESCRIPTION=(ENABLE=BROKEN)(CONNECT_TIMEOUT=%.0f)(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%d))"+
		"(CONNECT_DATA=(SERVER=DEDICATED)(%s=%s)))",
		c.ConnectTimeout.Seconds(), strings.ToUpper(c.Protocol), c.Servers[0].Addr, c.Servers[0].Port, kind, name), nil
}
