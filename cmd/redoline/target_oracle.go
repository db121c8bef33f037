package main

import (
	"context"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
)

var oracleTarget = byURL("oracle:", openOracle, always(oracle.NewModel), checkOracleTarget)

func openOracle(ctx context.Context, url, owner string) (sink.Target, error) {
	url, fire, err := sink.CutTriggers(url)
	if err != nil {
		return nil, usagef("REDOLINE_SINK: %w", err)
	}
	connector, pdb, err := ora.Connector(url)
	if err != nil {
		return nil, usagef("REDOLINE_SINK: %w", err)
	}
	if fire {
		return oracle.OpenWithTriggers(ctx, ora.InContainer(connector, pdb), owner)
	}
	return oracle.Open(ctx, ora.InContainer(connector, pdb), owner)
}

func checkOracleTarget(url string) (check.Target, error) {
	url, fire, err := sink.CutTriggers(url)
	if err != nil {
		return nil, err
	}
	connector, pdb, err := ora.Connector(url)
	if fire {
		return check.OracleWithTriggers(connector, pdb), err
	}
	return check.Oracle(connector, pdb), err
}
