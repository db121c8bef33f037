// Package checks is what the targets' checks share.
package checks

import (
	"net/url"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
)

// Unreachable reports that the target does not answer.
func Unreachable(area report.Area, err error) {
	area.Add(report.Failed, "connection", err.Error()+"; check REDOLINE_SINK, and that the server runs")
}

// Owners returns the tables' distinct owners, as a target spells them.
func Owners(tables []schema.Name, spell func(string) string) []string {
	var all []string
	for _, t := range tables {
		all = append(all, spell(t.Owner))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Rights reports whether a user may create tables in all of some schemas. denied lists those in which it may not.
func Rights(area report.Area, user string, all, denied []string, fix []report.Statement) {
	if denied != nil {
		area.Add(report.Failed, "rights", user+" may not create and change tables in "+report.List(denied), fix...)
	} else {
		area.Add(report.OK, "rights", user+" may create tables in "+report.List(all))
	}
}

// StrayAt reports whether part of a password has been taken for the host and what follows, which messages quote.
func StrayAt(u *url.URL) bool { return strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") }
