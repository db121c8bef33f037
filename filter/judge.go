package filter

import (
	"cmp"
	"fmt"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
)

// A Scope says how a statement's object relates to the TABLE or MAP parameters.
type Scope string

// The scopes.
const (
	Mapped   Scope = "MAPPED"   // the object, or its table, is listed
	Unmapped Scope = "UNMAPPED" // it could be, but is not
	Other    Scope = "OTHER"    // it has no owner, as a user or a tablespace
)

// A Verdict is what the rules make of a statement.
type Verdict struct {
	Pass  bool  `json:"pass"`
	Scope Scope `json:"scope"`
	// Rule is what passed or stopped it, and Place is where that stands, if anywhere.
	Rule  string `json:"rule"`
	Place Place  `json:"place,omitzero"`
	// Replicated is set if the statement bears a replicator's mark.
	Replicated bool `json:"replicated"`

	// Text is the statement under the target's names and with the substitutions,
	// to be run in the schema Owner, or in any if that is empty. A sink's substitution may
	// have put a password in it.
	Text  string `json:"-"`
	Owner string `json:"-"`

	subject *subject
	onError []errorRule
}

func (v Verdict) String() string {
	outcome := "stopped by"
	if v.Pass {
		outcome = "passed by"
	}
	if v.Place.Line == 0 {
		return fmt.Sprintf("%s, %s %s", v.Scope, outcome, v.Rule)
	}
	return fmt.Sprintf("%s, %s %s (%s)", v.Scope, outcome, v.Rule, v.Place)
}

// Judge decides on a statement whose unqualified names belong to owner. table
// is the captured table that it concerns, if it does: its own, or that of its
// index or trigger.
func (r Rules) Judge(s ddl.Statement, owner string, table *schema.Table) Verdict {
	bases := []schema.Name{cmp.Or(s.Base, s.Name), s.NewName}
	if table != nil {
		bases = namesOf(table)
		if s.ObjectType == "TABLE" {
			bases = append(bases, s.NewName)
		}
	}
	about := &subject{Statement: s, scope: Unmapped, container: r.container}
	rule, mapped := r.lookUp(bases...)
	if mapped {
		about.scope = Mapped
	} else if bases[0].Owner == "" {
		about.scope = Other
	}

	v := Verdict{Scope: about.scope, Text: s.Text, Owner: owner, subject: about, onError: r.ddlErrors}
	rename := func(_ ddl.Role, n schema.Name) schema.Name { return n }
	if r.side == Sink {
		rename = r.renamer(s, bases, mapped)
		if mapped && owner == bases[0].Owner {
			v.Owner = r.targetOf(bases[0], bases[1:]...).Owner
		} else if about.scope == Other { // whoever ran it need not exist in the target
			v.Owner = ""
		}
	}
	v.Text = s.Rewrite(v.Owner, rename)
	for role, n := range map[ddl.Role]schema.Name{ddl.AsName: s.Name, ddl.AsNewName: s.NewName, ddl.AsBase: bases[0]} {
		if n.Table != "" {
			about.names = append(about.names, rename(role, n))
		}
	}
	code, comments := splitComments(v.Text, false)
	about.code, about.comments = fold(code), fold(comments)
	v.Replicated = replicatorsMark.MatchString(about.comments)

	v.Pass, v.Rule, v.Place = r.decide(about, rule, v.Replicated, table != nil)
	if v.Pass {
		r.substitute(&v)
	}
	if r.side == Source && len(r.substitutions) > 0 { // not even a rule may put a password on Kafka
		masked, _ := ddl.Parse(v.Text, owner)
		v.Text = masked.Text
	}
	return v
}

// renamer returns what each of a statement's names is in the target.
func (r Rules) renamer(s ddl.Statement, bases []schema.Name, mapped bool) func(ddl.Role, schema.Name) schema.Name {
	derived := s.ObjectType == "INDEX" || s.ObjectType == "TRIGGER"
	return func(role ddl.Role, n schema.Name) schema.Name {
		switch _, listed := r.lookUp(n); {
		case role == ddl.AsOther:
			return r.targetOf(n)
		case !mapped:
			return n
		case !derived || role == ddl.AsBase || listed && !r.keepDerived:
			return r.targetOf(n, bases...)
		case n.Owner == bases[0].Owner:
			n.Owner = r.targetOf(bases[0], bases[1:]...).Owner
		}
		return n
	}
}

func (r Rules) decide(s *subject, table tableRule, replicated, captured bool) (pass bool, rule string, at Place) {
	never := func(n schema.Name) bool {
		return oranames.IsMaintained(n.Owner) || oranames.InRecycleBin(n) || oranames.IsOurs(n) || oranames.IsAuxiliary(n) && !captured
	}
	truncates := s.Effect == ddl.Truncate && s.scope == Mapped && table.truncates.Line > 0
	switch origins := r.ddlOrigins; {
	case never(s.Name) || never(s.Base) || never(s.NewName) || s.ObjectType == "USER" && oranames.IsMaintained(s.Name.Table):
		return false, "its object, which is Oracle's or Redoline's own", Place{}
	case !s.replicable():
		return false, "its kind, which is never replicated", Place{}
	case r.side == Source && replicated && !origins.takes(true):
		return false, "DDLOPTIONS IGNOREREPLICATES, as a replicator ran it", origins.replicatorsAt
	case r.side == Source && !replicated && !origins.takes(false):
		return false, "DDLOPTIONS IGNOREAPPLOPS, as an application ran it", origins.applicationsAt
	case truncates && table.getTruncates:
		return true, "GETTRUNCATES", table.truncates
	case truncates:
		return false, "IGNORETRUNCATES", table.truncates
	case r.ddl == nil && r.side == Source:
		return captured, "the default, which is the DDL of captured tables", Place{}
	case r.ddl == nil:
		return true, "the default, which is all DDL", Place{}
	}
	switch pass, by := r.ddl.decide(s); {
	case by != nil:
		return pass, by.text, by.Place
	case pass:
		return true, "DDL", r.ddl.Place
	}
	return false, "DDL, as no INCLUDE holds", r.ddl.Place
}

// maxRewritten is twice the longest statement that is read.
const maxRewritten = 8 << 20

func (r Rules) substitute(v *Verdict) {
	if r.removeComments == removeBefore {
		v.Text, _ = splitComments(v.Text, true)
	}
	for _, s := range r.substitutions {
		if pass, _ := s.decide(v.subject); !pass {
			continue
		}
		if len(v.Text)+len(s.find.FindAllStringIndex(v.Text, -1))*len(s.with) > maxRewritten {
			v.Pass, v.Rule, v.Place = false, "DDLSUBST, which would make it longer than 8 MiB", s.Place
			return
		}
		v.Text = s.find.ReplaceAllLiteralString(v.Text, s.with)
	}
	if r.removeComments == removeAfter {
		v.Text, _ = splitComments(v.Text, true)
	}
}
