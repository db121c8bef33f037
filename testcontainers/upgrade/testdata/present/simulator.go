// This file is added to cmd/redoline. It has oracle:// URLs lead to a simulator
// that the test serves at their address.

package main

import (
	"database/sql/driver"
	"net/url"

	"github.com/redoline/redoline/sink"
	oracletarget "github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/source"
	oraclesource "github.com/redoline/redoline/source/oracle"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

func dialSimulator(address string) (connector driver.Connector, pdb string, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, "", err
	}
	return bridge.Dial(u.Host), u.Query().Get("pdb"), nil
}

// Go runs this after the drivers have registered themselves, so these take their places.
func init() {
	source.Register(oraclesource.LogMiner(dialSimulator))
	sink.Register(oracletarget.Driver(dialSimulator))
}
