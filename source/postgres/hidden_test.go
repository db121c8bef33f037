package postgres_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
)

// secret is in every value that the rules of these tests hide.
const secret = "hush"

func (r *rig) setRules(text string) {
	r.Helper()
	var err error
	r.Rules, _, err = filter.Parse(filter.Source, "rules", text)
	r.Must(err)
}

// awaitTable waits until a table of the target has just those rows.
func (r *rig) awaitTable(table, want string) {
	r.Helper()
	conn, err := pgx.Connect(r.Context(), r.To)
	r.Must(err)
	defer conn.Close(r.Context())
	r.Await(func() error {
		var got string
		err := conn.QueryRow(r.Context(), "SELECT coalesce(string_agg(t::text, '' ORDER BY id), '') FROM "+table+" t").Scan(&got)
		if err == nil && got != want {
			return fmt.Errorf("%s has %s, and not %s", table, got, want)
		}
		return err
	})
}

func (r *rig) wantNoSecret() {
	r.Helper()
	r.AwaitThrough()
	if events := r.Tail(); strings.Contains(events, secret) {
		r.Errorf("a hidden value is on Kafka: %s", regexp.MustCompile(".*"+secret+".*").FindString(events))
	}
	for _, e := range r.History() {
		if record, _ := e.Record("p", 1); strings.Contains(string(record.Value), secret) {
			r.Errorf("a hidden value is in the definition of %s", e.Name)
		}
	}
}

// waiting returns the message of each table that waits for a decision.
func (r *rig) waiting() map[string]string {
	r.AwaitThrough()
	messages := map[string]string{}
	for _, e := range r.History() {
		if e.Before != nil {
			delete(messages, e.Before.Name.Table)
		}
		if e.StopCause == event.CauseUndecided && e.After != nil {
			messages[e.Name.Table] = e.Stopped
		}
	}
	return messages
}

func TestRulesFollowPartitions(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE SCHEMA old; CREATE SCHEMA far; `+
		`CREATE TABLE payment (id int PRIMARY KEY, card text, kind text) PARTITION BY RANGE (id)
		CREATE TABLE first PARTITION OF payment FOR VALUES FROM (0) TO (10)
		CREATE TABLE old.middle PARTITION OF payment FOR VALUES FROM (10) TO (20) PARTITION BY RANGE (id)
		CREATE TABLE old.deep PARTITION OF old.middle DEFAULT
		CREATE TABLE old.attached (id int PRIMARY KEY, card text, kind text)
		CREATE TABLE person (id int PRIMARY KEY, ssn text); CREATE TABLE old.heir (PRIMARY KEY (id)) INHERITS (person)
		INSERT INTO payment VALUES (1, 'hush', 'a'), (2, 'hush', 'hush'), (11, 'hush', 'a'); INSERT INTO old.heir VALUES (1, 'hush')`)
	r.setRules("TABLE public.payment, COLSEXCEPT (card), WHERE (kind = 'a'); TABLE public.person, COLS (id); TABLE old.*; TABLE far.*;")
	r.Start()
	r.awaitTable("old.deep", "(11,a)")

	r.exec(`CREATE TABLE old.later PARTITION OF payment FOR VALUES FROM (20) TO (30); INSERT INTO payment VALUES (21, 'hush', 'a')
		ALTER TABLE payment ATTACH PARTITION old.attached FOR VALUES FROM (30) TO (40); ` +
		`INSERT INTO payment VALUES (31, 'hush', 'a'), (32, 'hush', 'hush')
		ALTER TABLE payment DETACH PARTITION first; INSERT INTO first VALUES (3, 'hush', 'a')
		ALTER TABLE person SET SCHEMA old; INSERT INTO old.person VALUES (2, 'hush')`)
	r.awaitTable("old.later", "(21,a)")
	r.awaitTable("old.attached", "(31,a)")

	r.Stop()
	r.exec(`ALTER TABLE payment RENAME card TO pan; ALTER TABLE payment RENAME TO receipt; INSERT INTO first VALUES (4, 'hush', 'a')
		CREATE TABLE old.last PARTITION OF receipt FOR VALUES FROM (40) TO (50); INSERT INTO receipt VALUES (41, 'hush', 'a')
		CREATE TABLE far.detached PARTITION OF receipt FOR VALUES FROM (50) TO (60); INSERT INTO receipt VALUES (51, 'hush', 'a')
		ALTER TABLE receipt DETACH PARTITION far.detached
		CREATE TABLE far.dropped PARTITION OF receipt DEFAULT; INSERT INTO receipt VALUES (61, 'hush', 'a'); DROP TABLE far.dropped`)
	r.Start()
	r.awaitTable("first", "(1,a)(3,a)(4,a)")
	r.awaitTable("old.last", "(41,a)")
	r.awaitTable("old.heir", "(1)")
	r.awaitTable("old.person", "(2)")
	r.wantNoSecret()
}

func TestATableWithAHiddenNameWaitsForADecision(t *testing.T) {
	t.Parallel()
	const rules = "TABLE public.audit, COLSEXCEPT (token);\n"
	r := newRig(t, `CREATE TABLE audit (id int PRIMARY KEY, token text); INSERT INTO audit VALUES (1, 'hush')
		CREATE TABLE grown (id int PRIMARY KEY); INSERT INTO grown VALUES (1)`)
	r.setRules(rules)
	r.Start()
	r.awaitTable("grown", "(1)")
	for _, name := range []string{"audit_new", "hidden", "excluded"} {
		r.exec(fmt.Sprintf("CREATE TABLE %s (LIKE audit INCLUDING ALL); INSERT INTO %[1]s VALUES (2, 'hush')", name))
	}
	r.exec(`CREATE TABLE open (id int PRIMARY KEY, token text); INSERT INTO open VALUES (1, 'bus')
		ALTER TABLE grown ADD token text DEFAULT 'hush'; INSERT INTO grown VALUES (2)`)
	if waiting := r.waiting(); len(waiting) != 5 {
		t.Fatalf("want five tables to wait, got %q", waiting)
	}

	r.exec("DROP TABLE audit; ALTER TABLE audit_new RENAME TO audit")
	r.awaitTable("audit", "(2)")

	waiting := r.waiting()
	remedy := func(table string, choice int) string {
		return regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(waiting[table], -1)[choice][1] + "\n"
	}
	r.Stop()
	r.setRules(rules + remedy("hidden", 0) + remedy("grown", 0) + remedy("open", 1) + remedy("excluded", 2))
	r.Start()
	r.awaitTable("hidden", "(2)")
	r.awaitTable("grown", "(1)(2)")
	r.awaitTable("open", "(1,bus)")
	if waiting := r.waiting(); len(waiting) > 0 {
		t.Errorf("tables still wait: %q", waiting)
	}
	r.wantNoSecret()
}

// The copy's rows are in the stream before anything tells of the rename.
func TestACopyOfARenamedColumnWaits(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE audit (id int PRIMARY KEY, token text); INSERT INTO audit VALUES (1, 'hush')`)
	r.setRules("TABLE public.audit, COLSEXCEPT (token);")
	r.Start()
	r.awaitTable("audit", "(1)")
	r.Stop()
	r.exec(`ALTER TABLE audit RENAME token TO pass
		CREATE TABLE copy (LIKE audit INCLUDING ALL); INSERT INTO copy SELECT * FROM audit
		CREATE TABLE wider (note text, LIKE audit INCLUDING ALL); INSERT INTO wider SELECT '', * FROM audit`)
	r.Start()
	r.wantNoSecret()
	if waiting := r.waiting(); len(waiting) != 2 {
		t.Errorf("want both copies to wait, got %q", waiting)
	}
}

func TestASlipOfLetterCaseIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE users (id int PRIMARY KEY, "emailAddress" text); INSERT INTO users VALUES (1, 'hush')`)
	r.setRules("TABLE public.users, COLSEXCEPT (emailAddress);")
	r.WantText(fmt.Sprint(r.Run(t.Context())), "rules, line 1", `write it as "emailAddress"`)

	const rules = `TABLE public.users, COLSEXCEPT ("emailAddress"); TABLE public.%s, COLS (id);`
	r.setRules(fmt.Sprintf(rules, "Cards"))
	r.Start()
	r.awaitTable("users", "(1)")
	r.exec(`CREATE TABLE "Cards" (id int PRIMARY KEY, pan text); INSERT INTO "Cards" VALUES (1, 'hush')`)
	r.WantText(r.waiting()["Cards"], `write the name as "public"."Cards"`)

	r.Stop()
	r.setRules(fmt.Sprintf(rules, `"Cards"`))
	r.Start()
	r.awaitTable("cards", "(1)")
	r.wantNoSecret()
}

func TestAHiddenColumnThatTakesAListedNameStaysHidden(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE k (id int PRIMARY KEY, keep text, other text); INSERT INTO k VALUES (1, 'a', 'hush')
		CREATE TABLE down (LIKE k INCLUDING ALL); INSERT INTO down SELECT * FROM k
		CREATE TABLE dropped (LIKE k INCLUDING ALL); INSERT INTO dropped SELECT * FROM k`)
	r.setRules("TABLE public.k, COLS (id, keep); TABLE public.d*, COLS (id, keep);")
	r.Start()
	r.awaitTable("down", "(1,a)")
	r.awaitTable("dropped", "(1,a)")
	r.exec(`ALTER TABLE k RENAME keep TO keep0; ALTER TABLE k RENAME other TO keep; INSERT INTO k VALUES (2, 'b', 'hush')`)
	r.awaitTable("k", "(1,a)(2,b)")
	r.Stop()
	r.exec(`ALTER TABLE down RENAME keep TO keep0; ALTER TABLE down RENAME other TO keep; INSERT INTO down VALUES (2, 'b', 'hush')
		ALTER TABLE dropped DROP keep; ALTER TABLE dropped RENAME other TO keep; INSERT INTO dropped VALUES (2, 'hush')`)
	r.Start()
	r.awaitTable("down", "(1,a)(2,b)")
	r.awaitTable("dropped", "(1)(2)")
	r.wantNoSecret()
}

// The partition's rows are in the stream before anything tells of its parent's renames.
func TestANewPartitionHidesAColumnThatTookAnothersNameInItsParent(t *testing.T) {
	t.Parallel()
	const shift, drop = "RENAME keep TO keep0; RENAME other TO keep", "DROP keep; RENAME other TO keep"
	const swap = shift + "; RENAME keep0 TO other"
	tests := []struct{ table, option, changes, values, want string }{
		{"a", "COLS (id, keep)", shift, "'b', 'hush'", "(2,b)"},
		{"b", "COLS (id, keep)", drop, "'hush'", "(2)"},
		{"c", "COLS (id, keep)", swap, "'b', 'hush'", "(2,b)"},
		{"d", "COLSEXCEPT (other)", drop, "'hush'", "(2)"},
		{"e", "COLSEXCEPT (other)", swap, "'b', 'hush'", "(2)"}, // both have had that name
	}
	var setUp, rules string
	for _, tt := range tests {
		setUp += fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, keep text, other text) PARTITION BY LIST (id); "+
			"CREATE TABLE %[1]s1 PARTITION OF %[1]s FOR VALUES IN (1); INSERT INTO %[1]s VALUES (1, 'a', 'hush');", tt.table)
		rules += fmt.Sprintf("TABLE public.%s, %s;\n", tt.table, tt.option)
	}
	r := newRig(t, setUp)
	r.setRules(rules)
	r.Start()
	for _, tt := range tests {
		r.awaitTable(tt.table+"1", "(1,a)")
	}
	r.Stop()
	for _, tt := range tests {
		for change := range strings.SplitSeq(tt.changes, ";") {
			r.exec("ALTER TABLE " + tt.table + " " + change)
		}
		r.exec(fmt.Sprintf("CREATE TABLE %s2 PARTITION OF %[1]s FOR VALUES IN (2); INSERT INTO %[1]s VALUES (2, %s)", tt.table, tt.values))
	}
	r.Start()
	r.wantNoSecret()
	for _, tt := range tests {
		r.awaitTable(tt.table+"2", tt.want)
	}
}

// With both columns gone from the catalog, nothing tells which of them the stream calls keep.
func TestATableStopsIfTheStreamMayHaveAHiddenColumnUnderAListedName(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE k (id int PRIMARY KEY, keep text, other text); INSERT INTO k VALUES (1, 'a', 'hush')`)
	r.setRules("TABLE public.k, COLS (id, keep);")
	r.Start()
	r.awaitTable("k", "(1,a)")
	r.Stop()
	r.exec(`ALTER TABLE k DROP keep; ALTER TABLE k RENAME other TO keep; INSERT INTO k VALUES (2, 'hush'); ALTER TABLE k DROP keep`)
	r.Start()
	r.wantNoSecret()
	for _, e := range r.History() {
		if e.StopCause == event.CauseHiddenColumn {
			return
		}
	}
	t.Error("the table did not stop")
}
