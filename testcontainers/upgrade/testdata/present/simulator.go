// This file is added to cmd/redoline. It has oracle:// URLs lead to a simulator
// that the test serves at their address.

package main

import (
	"database/sql/driver"
	"net/url"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

func dialSimulator(address string) driver.Connector {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return bridge.Dial(u.Host)
}

// Go runs this after the init of the command's own files, whose names sort before the one that this file is given.
func init() {
	sourceKind := sourceKinds["oracle"]
	sourceKind.open = func(s *settings) (source.Reader, source.Scanner, error) {
		reader, _, err := openLogMiner(s)
		if err != nil {
			return nil, nil, err
		}
		live := reader.(*logminer.Live)
		live.Connector = dialSimulator(s.Source)
		return live, flashback.New(live.Connector, live.PDB), nil
	}
	sourceKinds["oracle"] = sourceKind

	sink.Register(oracle.Driver(func(url string) (driver.Connector, string, error) { return dialSimulator(url), "", nil }))
}
