package testcontainers

import (
	"database/sql/driver"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/sink"
	oracletarget "github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oracheck"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// hasLines fails unless a report has each of the texts, whatever its spacing.
func hasLines(t *testing.T, report string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(report), " "), text) {
			t.Errorf("want %q in\n%s", text, report)
		}
	}
}

func TestCheckPrintsWhatTheManualShows(t *testing.T) {
	t.Parallel()
	db := orasim.New(orasim.Options{CDB: true})
	for _, text := range []string{"CREATE TABLE orders (id NUMBER PRIMARY KEY)", "CREATE TABLE audit_log (line VARCHAR2(80))",
		"ALTER TABLE audit_log ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"} {
		recordOK(t, db.Exec("APP", text))
	}
	recordOK(t, db.Revoke("APP.AUDIT_LOG", orasim.Flashback))
	db.Prepare(orasim.Setup{NoForceLogging: true})
	tables, err := filter.ParseTables("APP.*,SALES.*")
	recordOK(t, err)
	got := check.Plan{
		Database: oracheck.Source{Connector: db, PDB: orasim.FirstPDB, Rules: filter.Rules{}.With(tables)},
		Source:   source.Config{Prefix: "redoline", Tables: tables}, DataDir: t.TempDir(), Limit: simPatience,
	}.Run(t.Context()).String()
	manual, err := os.ReadFile("../docs/oracle.md")
	if err != nil || !strings.Contains(string(manual), "```\n"+got+"```") {
		t.Errorf("error %v; docs/oracle.md should show\n%s", err, got)
	}
}

func TestCheckOfAnOracleTarget(t *testing.T) {
	t.Parallel()
	from, to := newStudio(t, orasim.Options{}), orasim.New(orasim.Options{})
	to.Prepare(orasim.Setup{Withheld: []string{"ALTER ANY TABLE"}})
	simulated := oracletarget.Driver(func(string) (driver.Connector, string, error) { return to, "", nil })
	model, err := simulated.Model("oracle:")
	recordOK(t, err)
	checkTarget, err := simulated.Check("oracle:")
	recordOK(t, err)
	got := check.Plan{
		Database: oracheck.Source{Connector: from.db}, Source: source.Config{Prefix: "p"}, DataDir: t.TempDir(), Limit: simPatience,
		Sink: sink.Config{}, Model: model, Target: checkTarget,
	}.Run(t.Context()).String()
	hasLines(t, got, `GRANT ALTER ANY TABLE TO "REDOLINE";`, "failed OTHER the target has no such user", "names and types of 2 tables")
	if ddl := to.DDL(); len(ddl) > 0 {
		t.Errorf("the check ran %q", ddl)
	}
}

func TestCheckPrintsTheGrantsThatATargetNeeds(t *testing.T) {
	t.Parallel()
	for kind, tt := range map[string]struct{ createUser, forTriggers, ours string }{
		"postgres": {`CREATE USER checked PASSWORD 'hunter2'`, "GRANT SET ON PARAMETER session_replication_role",
			`SELECT count(*) FROM pg_namespace WHERE nspname IN ('redoline', 'app')`},
		"mysql": {`CREATE USER checked IDENTIFIED BY 'hunter2'`, "DROP, TRIGGER ON",
			`SELECT count(*) FROM information_schema.schemata WHERE schema_name IN ('redoline', 'app')`},
	} {
		t.Run(kind, func(t *testing.T) {
			address := simTarget(t, kind)
			admin, err := replica.Open(address)
			recordOK(t, err)
			defer admin.Close()
			user := "checked" + time.Now().Format("150405")
			_, err = admin.Exec(strings.Replace(tt.createUser, "checked", user, 1))
			recordOK(t, err)
			u, err := url.Parse(address)
			recordOK(t, err)
			as := func(password string) cli {
				u.User = url.UserPassword(user, password)
				return embeddedCLI(t).with(cli{
					"SINK":          u.String(),
					"SOURCE":        "replay:" + scratchFile(t, "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,SQL_REDO\n"),
					"REPLAY_SCHEMA": scratchFile(t, "CREATE TABLE app.t (id NUMBER(9) PRIMARY KEY);"),
				})
			}

			refused, lacking := as("hunter3").run(t, 1, "check"), as("hunter2").run(t, 1, "check")
			hasLines(t, refused, "failed connection")
			hasLines(t, lacking, "may not create and change tables in app, redoline")
			if strings.Contains(refused+lacking, "hunter") {
				t.Errorf("a password shows in\n%s%s", refused, lacking)
			}
			for line := range strings.Lines(lacking) {
				if strings.HasPrefix(line, "GRANT") {
					_, err := admin.Exec(line)
					recordOK(t, err)
				}
			}
			hasLines(t, lacking, tt.forTriggers)
			granted := as("hunter2").run(t, 0, "check")
			hasLines(t, granted, "may create tables in app, redoline")
			if strings.Contains(granted, "GRANT") {
				t.Errorf("a grant is still asked for in\n%s", granted)
			}
			var made int
			if err := admin.QueryRow(tt.ours).Scan(&made); err != nil || made != 0 {
				t.Errorf("the check made %d schemas; error %v", made, err)
			}
			as("hunter2").run(t, 0, "run")
		})
	}
}

func TestCheckOfKafkaAndTheRegistry(t *testing.T) {
	t.Parallel()
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Registry: true})
	recordOK(t, err)
	defer servers.Close()
	brokers := Kafka(t)
	client, err := kafka.At(brokers).Client()
	recordOK(t, err)
	defer client.Close()
	admin := kadm.NewClient(client)
	of := func(prefix string) cli {
		return cli{"KAFKA_BROKERS": strings.Join(brokers, ","), "REGISTRY_URL": servers.RegistryURL, "PREFIX": prefix}
	}
	prefix := "checked" + time.Now().Format("150405")

	for range 2 { // the first has made nothing
		hasLines(t, of(prefix).run(t, 0, "check"), "1 broker answered", prefix+".ddl it will be created", "has 0 subjects")
	}
	recordOK(t, kafka.EnsureOwnTopics(t.Context(), client, event.Prefix(prefix)))
	hasLines(t, of(prefix).run(t, 0, "check"), prefix+".checkpoint it has one partition")

	for topic, partitions := range map[string]int32{".ddl": 1, ".checkpoint": 1, ".control": 2} {
		_, err := admin.CreateTopic(t.Context(), partitions, 1, map[string]*string{"retention.ms": new("3600000")}, prefix+"x"+topic)
		recordOK(t, err)
	}
	hasLines(t, of(prefix+"x").run(t, 1, "check"),
		"it must keep every record for ever", "would delete the source's position", "it has 2 partitions")
}
