package validate

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/testcontainers"
)

// standing returns what redoline status says of a table, with its exit code.
func (k task) standing(t *testing.T, table string) (string, error) {
	cmd := k.command(t.Context(), t, []string{"status", "--json"})
	out, failure := cmd.Output()
	var status status.Status
	if err := json.Unmarshal(out, &status); err != nil {
		return "", fmt.Errorf("%w: %w", failure, err)
	}
	for _, found := range status.Tables {
		if found.Name.String() == table {
			return fmt.Sprintf("%s, suspect %t, verified %t, exit code %d",
				found.State, found.Suspect != nil, !found.Verified.IsZero(), cmd.ProcessState.ExitCode()), nil
		}
	}
	return "", fmt.Errorf("there is no table %s", table)
}

func (k task) awaitStanding(t *testing.T, table, want string) {
	t.Helper()
	await(t, "the status of "+table, want, func() (string, error) { return k.standing(t, table) })
}

// awaitSample waits for the value of a table's metric.
func (k task) awaitSample(t *testing.T, metric, table, want string) {
	t.Helper()
	await(t, metric+" of "+table, want, func() (string, error) {
		response, err := http.Get("http://" + k.env["REDOLINE_HTTP_ADDR"] + "/metrics")
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, metric+"{") && strings.Contains(line, `table="`+table+`"`) {
				return strings.Fields(line)[1], err
			}
		}
		return "", err
	})
}

func (k task) produce(t *testing.T, topic, value string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(k.env["REDOLINE_KAFKA_BROKERS"]))
	check(t, err)
	defer client.Close()
	check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
}

func TestComposesVerifyMendsRowsThatWereDeletedByHand(t *testing.T) {
	all := services(t, "--file", "docker-compose.postgres.yml")
	if got, want := all["verify"].Environment["REDOLINE_SOURCE"], all["source"].Environment["REDOLINE_SOURCE"]; got != want {
		t.Errorf("verify reads %s, and the source %s", got, want)
	}
	shop, target := testcontainers.Postgres(t), testcontainers.Postgres(t)
	run := func(database, statement string) { check(t, replica.Exec(t.Context(), database, statement)) }
	const table, rows = "shop.t", "SELECT string_agg(id || v, ' ' ORDER BY id) FROM shop.t"
	run(shop, read(t, "deploy/compose/postgres/shop.sql"))
	run(shop, "CREATE TABLE shop.t (id int PRIMARY KEY, v text); INSERT INTO shop.t SELECT generate_series(1, 3), 'a'")

	source, sink := startSinks(t, all, target)
	source = source.swap(t, map[string]string{"SOURCE": shop})
	source.start(t)
	sink.awaitStanding(t, table, "streaming, suspect false, verified false, exit code 0")
	awaitValue(t, target, rows, "1a 2a 3a")
	sink.produce(t, "redoline.control", "a foreign record, which all that follows must get past")

	// The change brings back its own row, and only verify can bring back the other.
	run(target, "DELETE FROM shop.t WHERE id IN (1, 2)")
	run(shop, "UPDATE shop.t SET v = 'b' WHERE id = 1")
	sink.awaitStanding(t, table, "streaming, suspect true, verified false, exit code 3")
	sink.awaitSample(t, "redoline_table_suspect", table, "1")

	addresses := map[string]string{"KAFKA_BROKERS": sink.env["REDOLINE_KAFKA_BROKERS"], "SOURCE": shop, "SINK": target}
	verify := all["verify"].task(t).swap(t, addresses).local(t)
	verify.start(t)
	verify.awaitProbes(t)
	awaitValue(t, target, rows, "1b 2a 3a")
	sink.awaitStanding(t, table, "streaming, suspect false, verified true, exit code 0")
	sink.awaitSample(t, "redoline_table_suspect", table, "0")

	// Neither new evidence nor a new table waits for the six hours.
	run(target, "DELETE FROM shop.t WHERE id IN (2, 3)")
	run(shop, "DELETE FROM shop.t WHERE id = 3; CREATE TABLE shop.later (id int PRIMARY KEY)")
	awaitValue(t, target, rows, "1b 2a")
	sink.awaitStanding(t, "shop.later", "streaming, suspect false, verified true, exit code 0")
}
