package testcontainers

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestPostgresGivesEachCallerAnEmptyDatabase(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), Postgres(t))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), "CREATE TABLE only_once (id int)"); err != nil {
			t.Error(err)
		}
		if got := conn.PgConn().ParameterStatus("server_encoding"); got != "UTF8" {
			t.Errorf("server_encoding = %q, want UTF8", got)
		}
	}
}

func TestDurablePostgresWaitsForTheDisk(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), DurablePostgres(t, "target"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for _, setting := range []string{"fsync", "synchronous_commit", "track_commit_timestamp"} {
		var value string
		err := conn.QueryRow(t.Context(), "SELECT current_setting($1)", setting).Scan(&value)
		if err != nil || value != "on" {
			t.Errorf("%s = %q, %v, want on", setting, value, err)
		}
	}
}

func TestKafkaHidesAbortedRecords(t *testing.T) {
	topic := fmt.Sprint("smoke-", time.Now().UnixNano())
	client, err := kgo.NewClient(kgo.SeedBrokers(Kafka(t)...), kgo.TransactionalID(topic),
		kgo.DefaultProduceTopic(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx := t.Context()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, 1, -1, nil, topic); err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"aborted", "committed"} {
		if err := client.BeginTransaction(); err != nil {
			t.Fatal(err)
		}
		if err := client.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if err := client.EndTransaction(ctx, value == "committed"); err != nil {
			t.Fatal(err)
		}
	}
	client.AddConsumeTopics(topic)
	fetches := client.PollRecords(ctx, 1)
	if err := fetches.Err(); err != nil {
		t.Fatal(err)
	}
	if got := string(fetches.Records()[0].Value); got != "committed" {
		t.Errorf("first record = %q, want the committed one", got)
	}
}

func TestPythonHasConfluentsAvroClient(t *testing.T) {
	out, err := exec.Command(Python(t), "-c", "from confluent_kafka.schema_registry.avro import AvroDeserializer").CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestJavaHasAvro(t *testing.T) {
	classPath := AvroJava(t)
	file := filepath.Join(t.TempDir(), "Smoke.java")
	program := `class Smoke { public static void main(String[] args) {
		System.out.print(org.apache.avro.SchemaBuilder.builder().longType()); } }`
	if err := os.WriteFile(file, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("java", "-cp", classPath, file).CombinedOutput()
	if err != nil || !strings.Contains(string(out), `"long"`) {
		t.Errorf("java printed %q, %v; want the schema \"long\"", out, err)
	}
}

func TestServerEndsWithAKilledTestBinary(t *testing.T) {
	const victim = "TESTCONTAINERS_VICTIM"
	if os.Getenv(victim) != "" {
		fmt.Println(Postgres(t))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	need(t, postgresFolder)

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), victim+"=1")
	if _, err := child.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	stdout, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil || address.Host == "" {
		t.Fatalf("the child printed %q, want a URL", line)
	}
	conn, err := pgx.Connect(t.Context(), address.String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())

	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait() // It reports the kill.

	// An idle session hears nothing until its server ends.
	socket := conn.PgConn().Conn()
	if err := socket.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, socket); os.IsTimeout(err) {
		t.Error("PostgreSQL outlived the test binary")
	}
}
