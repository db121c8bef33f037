package testcontainers

import (
	"bufio"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

// A selftestSite is a PostgreSQL database with a pipeline's slot and publication, and the empty
// schema scratch. The source's role may only read, and the writer's is no superuser either.
type selftestSite struct {
	*testing.T
	admin, reader, writer string
	cli                   cli
	output                string
}

func newSelftestSite(t *testing.T) *selftestSite {
	t.Parallel()
	id := strings.ToLower(rand.Text()[:8])
	s := &selftestSite{T: t, admin: Postgres(t), reader: "reader_" + id, writer: "writer_" + id, output: t.TempDir()}
	u, _ := url.Parse(s.admin)
	login := func(role string) string {
		u.User = url.UserPassword(role, "secret")
		return u.String()
	}
	s.exec("CREATE USER "+s.reader+" REPLICATION PASSWORD 'secret'", "CREATE USER "+s.writer+" PASSWORD 'secret'",
		"CREATE SCHEMA scratch AUTHORIZATION "+s.writer, "GRANT USAGE ON SCHEMA scratch TO "+s.reader,
		"GRANT CREATE ON DATABASE "+u.Path[1:]+" TO "+s.writer,
		"CREATE TABLE salaries (amount int PRIMARY KEY)", "CREATE PUBLICATION redoline FOR TABLE salaries",
		"SELECT pg_create_logical_replication_slot('"+s.reader+"', 'pgoutput')", "INSERT INTO salaries VALUES (987654321)")
	broker := httptest.NewUnstartedServer(nil)
	broker.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("it has connected to the user's broker") }
	broker.Start()
	t.Cleanup(broker.Close)
	s.cli = cli{
		"SOURCE": login(s.reader) + "&slot=" + s.reader, "SELFTEST_LOGIN": login(s.writer), "TABLES": "public.*",
		// None of these may be used.
		"KAFKA_BROKERS": broker.Listener.Addr().String(), "SINK": "sqlite:" + s.output + "/sink.db", "DATA_DIR": s.output + "/data",
	}
	return s
}

func (s *selftestSite) exec(statements ...string) {
	s.Helper()
	if err := replica.Exec(s.Context(), s.admin, statements...); err != nil {
		s.Fatal(err)
	}
}

func (s *selftestSite) args(more ...string) []string {
	return append([]string{"selftest", "--schema", "scratch", "--output", s.output, "--timeout", "2m"}, more...)
}

// unchanged returns a check that the tables, the publications, and the slots and their positions are as they are now.
func (s *selftestSite) unchanged() (check func()) {
	look := func() (state string) {
		db, err := replica.Open(s.admin)
		if err != nil {
			s.Fatal(err)
		}
		defer db.Close()
		err = db.QueryRow(`SELECT string_agg(line, ', ' ORDER BY line) FROM (
			SELECT relname::text FROM pg_class WHERE oid >= 16384
			UNION ALL SELECT pubname || ' ' || coalesce(tablename, '') FROM pg_publication LEFT JOIN pg_publication_tables USING (pubname)
			UNION ALL SELECT slot_name || ' ' || confirmed_flush_lsn FROM pg_replication_slots
				WHERE database = current_database()) _ (line)`).Scan(&state)
		if err != nil {
			s.Fatal(err)
		}
		return state
	}
	before := look()
	return func() {
		s.Helper()
		if after := look(); after != before {
			s.Errorf("the database had\n%s\nand now has\n%s", before, after)
		}
	}
}

func (s *selftestSite) wantText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("want %q in\n%.3000s", part, text)
		}
	}
}

func TestSelftestPassesOnPostgres(t *testing.T) {
	s := newSelftestSite(t)
	defer s.unchanged()()
	out, err := s.cli.command(t.Context(), t, s.args()...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	t.Logf("%s", out)
	s.wantText(string(out), "PostgreSQL 1", "passed   two-long-lobs\n", "passed   colliding-keys\n", " passed, 0 skipped and 0 failed")
	if left, _ := os.ReadDir(s.output); len(left) > 0 {
		t.Errorf("it has left %v", left)
	}
}

func TestSelftestRefusesAPostgresThatIsNotReady(t *testing.T) {
	tests := []struct{ name, prepare, want string }{
		{"a table", "CREATE TABLE scratch.mine (id int)", "not empty, and has been left alone: it holds table scratch.mine"},
		{"a function", "CREATE FUNCTION scratch.f() RETURNS int RETURN 1", "it holds function scratch.f()"},
		{"no schema", "DROP SCHEMA scratch", `CREATE SCHEMA "scratch" AUTHORIZATION "{writer}";`},
		{"no right to read", "REVOKE USAGE ON SCHEMA scratch FROM {reader}", "GRANT USAGE ON SCHEMA scratch TO {reader};"},
		{"no right to write", "ALTER SCHEMA scratch OWNER TO CURRENT_USER", "GRANT CREATE ON SCHEMA scratch TO {writer};"},
		{"no right to stream", "ALTER ROLE {reader} NOREPLICATION", `ALTER ROLE "{reader}" REPLICATION;`},
		{"a publication of all", "CREATE PUBLICATION everything FOR ALL TABLES", "the publication everything would send"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newSelftestSite(t)
			named := strings.NewReplacer("{reader}", s.reader, "{writer}", s.writer).Replace
			s.exec(named(tt.prepare))
			defer s.unchanged()()
			s.wantText(s.cli.run(t, 2, s.args()...), named(tt.want))
		})
	}
	t.Run("another database", func(t *testing.T) {
		s := newSelftestSite(t)
		s.wantText(s.cli.with(cli{"SELFTEST_LOGIN": Postgres(t)}).run(t, 2, s.args()...), "leads to another database")
	})
}

func TestASelftestThatIsInterruptedLeavesNothingInPostgres(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newSelftestSite(t)
			defer s.unchanged()()
			cmd := s.cli.command(t.Context(), t, s.args()...)
			var said strings.Builder
			cmd.Stderr = &said
			out, err := cmd.StdoutPipe()
			if err == nil {
				err = cmd.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			for lines := bufio.NewScanner(out); lines.Scan() && !strings.HasPrefix(lines.Text(), "passed"); {
				t.Log(lines.Text())
			}
			_ = out.Close() // as head would
			_ = cmd.Process.Signal(signal)
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
				t.Errorf("it has ended with %v, want exit code 1", err)
			}
			s.wantText(said.String(), "the self-test was interrupted")
		})
	}
}

func TestASelftestThatFailsOnPostgresSavesWhatItPlayed(t *testing.T) {
	s := newSelftestSite(t)
	// The planted fault: the publication comes to leave out updates and deletes.
	s.exec(`CREATE FUNCTION plant() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ DECLARE p name; BEGIN
			SELECT pubname INTO p FROM pg_publication WHERE pubname <> 'redoline';
			EXECUTE format('ALTER PUBLICATION %I SET (publish = ''insert'')', p);
		END $$`,
		"CREATE EVENT TRIGGER plant ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION plant()")
	defer s.unchanged()()
	s.wantText(s.cli.run(t, 1, s.args("--only", "changes")...),
		"failed   changes", "1 scenario failed", "The files for a bug report are in")

	saved := map[string]string{}
	files, _ := filepath.Glob(s.output + "/*/*")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		saved[filepath.Base(file)] = string(text)
		for _, private := range []string{s.reader, s.writer, "127.0.0.1", "salaries", "987654321"} {
			if strings.Contains(string(text), private) {
				t.Errorf("%s shows %s", file, private)
			}
		}
	}
	s.wantText(saved["report.txt"], "PostgreSQL 1", "failed   changes")
	s.wantText(saved["changes.sql"], "CREATE TABLE", "SET note = 'one of many'")
	s.wantText(saved["changes.expected.json"], `"note": "back again"`)
	s.wantText(saved["changes.events.jsonl"], `"op":"ddl"`)
}
