package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/check"
)

func checkCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "check",
		Short: "Test the source, Kafka, the registry and the target before a start",
		Long: `Test whichever of source, Kafka, schema registry and target the settings name,
and print the SQL or the Kafka command that closes each gap. It changes nothing.

It exits with 1 if any item has failed, and with 0 if there are only warnings.`,
		Example: "  REDOLINE_SOURCE='oracle://c%23%23redoline:secret@db:1521/FREE?pdb=FREEPDB1' REDOLINE_TABLES='HR.*' redoline check",
		Args:    cobra.NoArgs,
	}
	asJSON := c.Flags().Bool("json", false, "print JSON")
	limit := c.Flags().Duration("timeout", 2*time.Minute, "the most time to spend on each server")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, _ []string) error {
		if *limit <= 0 {
			return usagef("--timeout must be a time such as 30s or 5m")
		}
		plan, err := s.checkPlan()
		if err != nil {
			return err
		}
		plan.Limit = *limit
		r := plan.Run(c.Context())
		failed := r.Count(report.Failed)
		result := struct {
			OK     bool          `json:"ok"`
			Items  []report.Item `json:"items"`
			Script string        `json:"script"`
		}{failed == 0, r.Items, r.Script()}
		if err = c.Context().Err(); err != nil {
			return errors.New("the check was interrupted")
		}
		err = show(c.OutOrStdout(), *asJSON, result, r.String(), true)
		if err == nil && failed > 0 {
			err = errors.New(report.Count(failed, "item") + " failed")
		}
		return err
	})
	return c
}

func (s *settings) checkPlan() (p check.Plan, err error) {
	if s.Source == "" && s.Sink == "" && len(s.Brokers) == 0 && s.RegistryURL == "" {
		return p, usagef("there is nothing to check; set REDOLINE_SOURCE, REDOLINE_KAFKA_BROKERS, REDOLINE_REGISTRY_URL or REDOLINE_SINK")
	}
	if s.Source != "" {
		if err := s.checkedSource(&p); err != nil {
			return p, err
		}
	}
	if s.Sink != "" {
		if err := cmp.Or(s.loadRules(filter.Sink), s.checkedTarget(&p)); err != nil {
			return p, err
		}
	}
	p.Source, p.Sink, p.DataDir, p.Principal = s.sourceConfig(), s.sinkConfig(), s.DataDir, s.principal
	return p, nil
}

func (s *settings) checkedSource(p *check.Plan) error {
	reader, err := s.reader()
	if err != nil {
		return err
	}
	return s.sourceKind().check(s, reader, p)
}

func (s *settings) checkedTarget(p *check.Plan) (err error) {
	p.Target, err = s.targetCheck()
	if err != nil {
		return err
	}
	p.Model, err = s.targetModel()
	return err
}
