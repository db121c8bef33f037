package kafkacheck

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/internal/schemaregistry"
)

// Registry checks a schema registry. It begins by listing the subjects, which every user may do who may write one.
func Registry(ctx context.Context, area report.Area, options schemaregistry.Options) {
	u, err := url.Parse(options.URL)
	if err != nil || strayAt(u) {
		area.Add(report.Failed, "connection", "REDOLINE_REGISTRY_URL is malformed; "+escapeAdvice)
		return
	}
	var subjects []string
	registry, err := schemaregistry.New(options)
	if err == nil {
		subjects, err = registry.Subjects(ctx)
	}
	switch {
	case retry.IsPermanent(err): // which has its remedy
		area.Add(report.Failed, "connection", err.Error())
	case err != nil:
		area.Add(report.Failed, "connection", err.Error()+"; check that REDOLINE_REGISTRY_URL is a schema registry's, and that it runs")
	default:
		area.Add(report.OK, "connection", u.Host+" has "+report.Count(len(subjects), "subject"))
		registryRights(ctx, area, registry, options)
	}
}

func registryRights(ctx context.Context, area report.Area, registry *schemaregistry.Client, options schemaregistry.Options) {
	rights, err := registry.Rights(ctx)
	subjects := "the subjects that begin with " + string(options.Prefix) + "."
	switch {
	case err != nil:
		area.Add(report.Failed, "schemas", err.Error())
		return
	case !rights.Reads, !rights.Writes:
		area.Add(report.Failed, "schemas", "this user may not both read and write "+subjects+"; have those rights granted")
	case rights.Mode == "READONLY", rights.Mode == "READONLY_OVERRIDE", rights.Mode == "IMPORT":
		area.Add(report.Failed, "schemas", "the registry is in the mode "+rights.Mode+
			", so a new schema would wait; have it set to READWRITE")
	default:
		area.Add(report.OK, "schemas", "the registry does not deny this user "+subjects)
	}

	kept := "this user may not set it, so subjects keep the registry's level, " + cmp.Or(rights.Level, "which it may not read")
	switch {
	case rights.Configures:
		area.Add(report.OK, "compatibility", "the registry does not deny this user setting it")
	case rights.Level == "NONE", strings.HasPrefix(rights.Level, "BACKWARD") && !options.KeepNames:
		area.Add(report.OK, "compatibility", kept+", which takes every DDL")
	case options.KeepNames:
		area.Add(report.Warning, "compatibility", kept+
			". With REDOLINE_AVRO_RETYPE=keep-name a retyped column stops its table, unless its subjects are set to NONE")
	default:
		area.Add(report.Warning, "compatibility", kept+
			". Under FORWARD or FULL, a column that goes from BINARY_FLOAT to BINARY_DOUBLE stops its table, "+
			"unless its subjects are set to BACKWARD_TRANSITIVE")
	}
}

const escapeAdvice = "in the user and password, write # as %23, ? as %3F, @ as %40 and / as %2F"

// strayAt reports whether part of a password has been taken for the host and what follows, which messages quote.
func strayAt(u *url.URL) bool { return strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") }
