package orasim

import (
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

var (
	xstreamCall   = regexp.MustCompile(`(?i)^BEGIN\s+(SYS\.)?DBMS_XSTREAM_ADM\.`)
	alterOutbound = regexp.MustCompile(`(?i)\.ALTER_OUTBOUND\(\s*server_name\s*=>\s*(?::\w+|'([^']+)')\s*,` +
		`\s*start_scn\s*=>\s*(?::\w+|(\d+))\s*\)\s*;\s*END\s*;$`)
)

// callOutbound runs a statement if it is a call of DBMS_XSTREAM_ADM.
func (s *session) callOutbound(text string, binds []driver.NamedValue) (called bool, err error) {
	if !xstreamCall.MatchString(text) {
		return false, nil
	}
	args := alterOutbound.FindStringSubmatch(text)
	if args == nil {
		return true, notSimulated("that call of DBMS_XSTREAM_ADM")
	}
	for i := range args {
		if args[i] == "" && len(binds) == 0 {
			return true, refuse(1008, "not all variables bound")
		} else if args[i] == "" {
			args[i], binds = query.Text(binds[0].Value), binds[1:]
		}
	}
	o, err := s.db.outboundNamed(strings.ToUpper(args[1]))
	switch scn := int64(atoi(args[2])); {
	case s.inPDB():
		return true, refuse(65040, "operation not allowed from within a pluggable database")
	case err != nil:
		return true, err
	case o.barred:
		return true, refuse(6550, "PLS-00201: identifier 'DBMS_XSTREAM_ADM' must be declared")
	case scn < o.first:
		return true, refuse(26667, "invalid STREAMS parameter START_SCN")
	default:
		o.start, o.processed, o.client = scn, nil, nil
		return true, nil
	}
}

// perServer makes a view that only the root fills.
func perServer(describe func(*Outbound) []query.Tuple) func(*session) []query.Tuple {
	return func(s *session) (rows []query.Tuple) {
		for _, o := range when(s.inPDB(), nil, s.db.outbound.servers) {
			rows = append(rows, describe(o)...)
		}
		return rows
	}
}

func (c *catalog) globalName() string { return c.name + ".EXAMPLE.COM" }

var outboundViews = map[string]view{
	"GLOBAL_NAME": {"GLOBAL_NAME", func(s *session) []query.Tuple { return []query.Tuple{{s.catalog.globalName()}} }},
	"ALL_XSTREAM_OUTBOUND": {"SERVER_NAME CONNECT_USER CAPTURE_NAME STATUS LCRID_VERSION", perServer(func(o *Outbound) []query.Tuple {
		return []query.Tuple{{o.name, SessionUser, o.captureName(), when(o.client != nil, "ATTACHED", "DETACHED"), 2}}
	})},
	"ALL_XSTREAM_OUTBOUND_PROGRESS": {"SERVER_NAME PROCESSED_LOW_POSITION PROCESSED_LOW_SCN", perServer(func(o *Outbound) []query.Tuple {
		return when(o.processed == nil, nil, []query.Tuple{{o.name, o.processed, commitOf(o.processed)}})
	})},
	"ALL_CAPTURE": {
		"CAPTURE_NAME CLIENT_NAME STATUS ERROR_MESSAGE FIRST_SCN START_SCN REQUIRED_CHECKPOINT_SCN", perServer(captureRows),
	},
	"ALL_XSTREAM_RULES": {
		"STREAMS_NAME STREAMS_TYPE STREAMS_RULE_TYPE RULE_SET_TYPE RULE_TYPE SCHEMA_NAME OBJECT_NAME", perServer(ruleRows),
	},
}

func captureRows(o *Outbound) []query.Tuple {
	return []query.Tuple{{o.captureName(), o.name, when(o.aborted == "", "ENABLED", "ABORTED"), o.aborted, o.first, o.start, o.required}}
}

func ruleRows(o *Outbound) (rows []query.Tuple) {
	for _, name := range o.negative {
		rows = append(rows, query.Tuple{o.captureName(), "CAPTURE", "TABLE", "NEGATIVE", "DML", name[0], name[1]})
	}
	for _, owner := range when(len(o.schemas) > 0, o.schemas, []string{""}) {
		for _, kind := range []string{"DML", "DDL"} {
			scope := when(owner == "", "GLOBAL", "SCHEMA")
			rows = append(rows, query.Tuple{o.name, "APPLY", scope, "POSITIVE", kind, owner, nil})
			if !slices.Contains(o.uncaptured, owner) {
				rows = append(rows, query.Tuple{o.captureName(), "CAPTURE", scope, "POSITIVE", kind, owner, nil})
			}
		}
	}
	return rows
}
