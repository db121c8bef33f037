package xstream

import (
	"database/sql/driver"
	"errors"
	"regexp"
	"strings"

	"github.com/redoline/redoline/internal/oracle"
)

// An address is what a URL says.
type address struct {
	connector   driver.Connector
	pdb, server string

	// These are for the client library.
	library, connect string
	user, password   string
}

var serverName = regexp.MustCompile(`^[A-Z][A-Z0-9_$#]{0,127}$`)

// parseAddress takes out the options that are ours, and leaves the others to the SQL driver.
func parseAddress(text string) (address, error) {
	given, err := oracle.ParseAddress(text, "oracle+xstream", "SERVER", "LIBRARY", "CONNECT")
	if err != nil {
		return address{}, err
	}
	a := address{
		connector: given.Connector(), pdb: given.PDB, server: strings.ToUpper(given.Own["SERVER"]),
		library: given.Own["LIBRARY"], connect: given.Own["CONNECT"], user: given.User, password: given.Password,
	}
	if !serverName.MatchString(a.server) {
		return address{}, errors.New("the option server must name the outbound server, as in ?server=REDOLINE")
	}
	if a.connect == "" {
		a.connect, err = given.Descriptor()
	}
	return a, err
}
