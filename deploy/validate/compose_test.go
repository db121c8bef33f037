package validate

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/testcontainers"
)

const oracleScripts = "deploy/compose/oracle/"

type service struct {
	Command     []string
	Environment map[string]string
	Deploy      struct{ Replicas int }
	Healthcheck struct{ Test []string }
	DependsOn   map[string]struct{ Condition string } `json:"depends_on"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

func services(t *testing.T, more ...string) map[string]service {
	args := slices.Concat([]string{"--file", "docker-compose.yml"}, more, []string{"config", "--format", "json"})
	out, err := tool(t, "docker-compose", args...)
	check(t, err)
	var project struct{ Services map[string]service }
	check(t, json.Unmarshal([]byte(out), &project))
	return project.Services
}

// task adds the image's variables to the service's.
func (s service) task(t *testing.T) task {
	env := map[string]string{}
	for _, m := range regexp.MustCompile(`(REDOLINE_\w+)=(\S+)`).FindAllStringSubmatch(read(t, "Dockerfile"), -1) {
		env[m[1]] = m[2]
	}
	maps.Copy(env, s.Environment)
	probe, err := url.Parse(s.Healthcheck.Test[len(s.Healthcheck.Test)-1])
	check(t, err)
	if address := env["REDOLINE_HTTP_ADDR"]; address != ":"+probe.Port() {
		t.Fatalf("the health check asks %s, but the task listens on %q", probe, address)
	}
	return task{s.Command, env, []string{probe.Path}}
}

func TestComposeStartsInOrderAndPublishesOnLoopback(t *testing.T) {
	all := services(t)
	for name, want := range map[string]string{
		"source": "kafka oracle registry", "sink": "kafka postgres", "verify": "sink source", "registry": "kafka",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(all[name].DependsOn)), " "); got != want {
			t.Errorf("%s waits for %q, want %q", name, got, want)
		}
	}
	for name, s := range all {
		if len(s.Healthcheck.Test) == 0 {
			t.Errorf("%s has no health check", name)
		}
		for other, wait := range s.DependsOn {
			if wait.Condition != "service_healthy" {
				t.Errorf("%s does not wait until %s is healthy", name, other)
			}
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" || name == "sink" {
				t.Errorf("%s publishes a port on %q; want loopback, and none for a service that scales", name, port.HostIP)
			}
		}
	}
}

// The run below replaces these addresses, so it cannot show that they are right.
func TestComposeGivesTheTasksItsOwnServers(t *testing.T) {
	all := services(t)
	source, sink, pg := all["source"].Environment, all["sink"].Environment, all["postgres"].Environment
	_, pdb, err := oracle.Connector(source["REDOLINE_SOURCE"])
	check(t, err)
	u, err := url.Parse(source["REDOLINE_SOURCE"])
	check(t, err)
	password, _ := u.User.Password()
	script := read(t, oracleScripts+"1-logminer.sql")
	for _, tt := range []struct{ in, want string }{
		{u.Host + u.Path, "oracle:1521/FREE"},
		{script, fmt.Sprintf("CREATE USER %s IDENTIFIED BY %s ", u.User.Username(), password)},
		{script, "SET CONTAINER = " + pdb + ";"},
		{sink["REDOLINE_SINK"], fmt.Sprintf("//%s:%s@postgres:5432/%s?", pg["POSTGRES_USER"], pg["POSTGRES_PASSWORD"], pg["POSTGRES_DB"])},
		{all["verify"].Environment["REDOLINE_SOURCE"], source["REDOLINE_SOURCE"]},
		{all["verify"].Environment["REDOLINE_SINK"], sink["REDOLINE_SINK"]},
		{all["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"], "://" + source["REDOLINE_KAFKA_BROKERS"] + ","},
		{all["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"], "://" + sink["REDOLINE_KAFKA_BROKERS"] + ","},
		{
			strings.Replace(all["registry"].Environment["SCHEMA_REGISTRY_LISTENERS"], "0.0.0.0", "registry", 1),
			source["REDOLINE_REGISTRY_URL"],
		},
		{
			all["oracle"].Healthcheck.Test[1],
			regexp.MustCompile(`HOST touch (\S+)`).FindStringSubmatch(read(t, oracleScripts+"2-shop.sql"))[1],
		},
	} {
		if !strings.Contains(tt.in, tt.want) {
			t.Errorf("%q is missing from %q", tt.want, tt.in)
		}
	}
}

func TestComposeGrantsWhatTheManualLists(t *testing.T) {
	grant := regexp.MustCompile(`(?m)^(?:GRANT (.*) TO|ALTER USER \S+ (.*);)`)
	privileges := func(script string) (all []string) {
		for _, m := range grant.FindAllStringSubmatch(strings.ToUpper(script), -1) {
			all = append(all, strings.Split(m[1]+m[2], ", ")...)
		}
		return all
	}
	granted, listed := privileges(read(t, oracleScripts+"1-logminer.sql")), privileges(fenced(t, "docs/oracle.md", "sql"))
	if !slices.Contains(listed, "LOGMINING") {
		t.Fatalf("the first SQL of docs/oracle.md is not the user's grants, but %v", listed)
	}
	for _, privilege := range listed {
		if !slices.Contains(granted, privilege) {
			t.Errorf("the script does not grant %s", privilege)
		}
	}
}

// startSinks runs the sinks, and returns the source and one of those. Their servers are the test's own.
func startSinks(t *testing.T, all map[string]service, replica string) (source, sink task) {
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	check(t, err)
	t.Cleanup(func() { check(t, servers.Close()) })
	addresses := map[string]string{"KAFKA_BROKERS": servers.Brokers[0], "REGISTRY_URL": servers.RegistryURL, "SINK": replica}
	for range all["sink"].Deploy.Replicas {
		sink = all["sink"].task(t).swap(t, addresses).local(t)
		sink.start(t)
		sink.awaitProbes(t)
	}
	return all["source"].task(t).swap(t, addresses).local(t), sink
}

// This is the tour of docs/getting-started.md.
func TestTheTasksRunWithComposesSettings(t *testing.T) {
	replica := testcontainers.Postgres(t)
	source, sink := startSinks(t, services(t), replica)
	redo := strings.NewReplacer("HR", "SHOP", "STAFF", "CUSTOMERS", "staff", "customers").Replace(read(t, "docs/example/redo.csv"))
	tables := regexp.MustCompile(`(?m)^CREATE TABLE .*\n`).FindAllString(read(t, oracleScripts+"2-shop.sql"), -1)
	source = source.replaying(t, redo, strings.Join(tables, ""))
	source.run(t, source.args...)

	awaitValue(t, replica, "SELECT name FROM shop.customers", "Ada")
	approveTheDrop(t, sink, replica, "SHOP.CUSTOMERS")
}

func TestTheStackWithAPostgresSource(t *testing.T) {
	all, shop, replica := services(t, "--file", "docker-compose.postgres.yml"), testcontainers.Postgres(t), testcontainers.Postgres(t)
	if _, has := all["oracle"]; has || len(all["source"].DependsOn) != 3 || all["source"].DependsOn["shop"].Condition == "" {
		t.Errorf("the stack has %v, and the source waits for %v", slices.Collect(maps.Keys(all)), all["source"].DependsOn)
	}
	conn, err := pgx.Connect(t.Context(), shop)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), read(t, "deploy/compose/postgres/shop.sql"))
	check(t, err)
	source, sink := startSinks(t, all, replica)
	source = source.swap(t, map[string]string{"SOURCE": shop})
	source.start(t)
	source.awaitProbes(t)
	awaitValue(t, replica, "SELECT name FROM shop.customers WHERE id = 1", "Ada")
	_, err = conn.Exec(t.Context(), "DELETE FROM shop.customers WHERE id = 2; ALTER TABLE shop.customers DROP fax; "+
		"UPDATE shop.customers SET name = 'Ada L.'")
	check(t, err)
	approveTheDrop(t, sink, replica, "shop.customers")
}

func approveTheDrop(t *testing.T, sink task, replica, table string) {
	await(t, "redoline status", "paused", func() (string, error) {
		out, err := sink.command(t.Context(), t, []string{"status"}).Output()
		return regexp.MustCompile("paused").FindString(string(out)), err
	})
	sink.run(t, "resume", table, "--follow")
	awaitValue(t, replica, "SELECT c::text FROM shop.customers c", `(1,"Ada L.")`)
}
