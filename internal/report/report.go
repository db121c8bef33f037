// Package report holds what redoline check finds, and prints it.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/terminal"
)

// Patience is how long a check waits for a server to answer at all.
const Patience = 15 * time.Second

// A Status is the outcome of one item.
type Status string

// A Warning does not keep a pipeline from starting, and Failed does, or stops a table.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// An Item is one thing that was checked.
type Item struct {
	// Area is source, tables, kafka, registry or target.
	Area   string `json:"area"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is what a DBA would run.
	Fix []Statement `json:"fix,omitempty"`
}

// A Statement is a line of a script, with its semicolon.
type Statement struct {
	// Server says where to run it, and as whom.
	Server string `json:"server"`
	// Container is the one that an Oracle session must be in, if the database has any.
	Container string `json:"container,omitempty"`
	SQL       string `json:"sql"`
	// Shell is set if SQL is a command line instead.
	Shell bool `json:"shell,omitempty"`
}

// A Report is the items in the order of their checking.
type Report struct{ Items []Item }

// An Area adds items to a report.
type Area struct {
	report *Report
	name   string
}

// Area returns the way to add items of that area.
func (r *Report) Area(name string) Area { return Area{r, name} }

// Add adds an item.
func (a Area) Add(status Status, name, detail string, fix ...Statement) {
	a.report.Items = append(a.report.Items, Item{a.name, name, status, detail, fix})
}

// Count returns how many items have a status.
func (r *Report) Count(status Status) (n int) {
	for _, item := range r.Items {
		if item.Status == status {
			n++
		}
	}
	return n
}

// statements returns every item's statements, once, server by server.
func (r *Report) statements() []Statement {
	var all []Statement
	var servers []string
	seen := map[Statement]bool{}
	for _, item := range r.Items {
		for _, s := range item.Fix {
			if seen[s] {
				continue
			}
			seen[s] = true
			all = append(all, s)
			if !slices.Contains(servers, s.Server) {
				servers = append(servers, s.Server)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Statement) int {
		byServer := cmp.Compare(slices.Index(servers, a.Server), slices.Index(servers, b.Server))
		return cmp.Or(byServer, cmp.Compare(a.containerRank(), b.containerRank()))
	})
	return all
}

// containerRank puts Oracle's root first, where users are made and the database is restarted.
func (s Statement) containerRank() int {
	if s.Container == "CDB$ROOT" {
		return 0
	}
	return 1
}

func (s Statement) commentMark() string {
	if s.Shell {
		return "#"
	}
	return "--"
}

// Script returns the statements that close all gaps, under a heading for each server.
func (r *Report) Script() string {
	var b strings.Builder
	var last Statement
	for _, s := range r.statements() {
		if s.Server != last.Server {
			fmt.Fprintf(&b, "\n%s %s\n", s.commentMark(), s.Server)
			last.Container = ""
		}
		if s.Container != last.Container {
			fmt.Fprintf(&b, "ALTER SESSION SET CONTAINER = \"%s\";\n", s.Container)
		}
		b.WriteString(s.SQL + "\n")
		last = s
	}
	return strings.TrimPrefix(b.String(), "\n")
}

// String has a line for each item, a summary, and the script.
func (r *Report) String() string {
	const widest = 28 // a longer name only pushes its own line out
	width := 0
	for _, item := range r.Items {
		if n := len([]rune(item.Name)); n <= widest {
			width = max(width, n)
		}
	}
	var b strings.Builder
	var area string
	for _, item := range r.Items {
		if item.Area != area {
			area = item.Area
			fmt.Fprintf(&b, "\n%s%s\n", strings.ToUpper(area[:1]), area[1:])
		}
		fmt.Fprintf(&b, "  %-8s %-*s  %s\n", item.Status, width, item.Name, strings.Join(strings.Fields(item.Detail), " "))
	}
	fmt.Fprintf(&b, "\n%d ok, %s, %d failed.\n", r.Count(OK), Count(r.Count(Warning), "warning"), r.Count(Failed))
	if script := r.Script(); script != "" {
		b.WriteString("\n" + script)
	}
	return terminal.Printable(strings.TrimPrefix(b.String(), "\n"))
}

// Count spells a number of things.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List spells the first few of some names.
func List(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
