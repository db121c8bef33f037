package testcontainers

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func checking(t *testing.T, sink, columns string) cli {
	return embeddedCLI(t).with(cli{
		"SINK": sink, "SOURCE": "replay:" + scratchFile(t, "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,SQL_REDO\n"),
		"REPLAY_SCHEMA": scratchFile(t, "CREATE TABLE app.t (id NUMBER(9) PRIMARY KEY"+columns+");"),
	})
}

func TestCheckReportsANameThatATargetCannotHold(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name, column, want string
		sink               func(*testing.T) string
	}{
		{"file", "_OP", "would hide the log's own field", func(t *testing.T) string { return "file:" + filepath.Join(t.TempDir(), "out") }},
		{"redis", "_REDOLINE_ROW", "is Redoline's own", func(t *testing.T) string { return Redis(t) }},
		{"sequoiadb", "A.B", "SequoiaDB allows no name", func(t *testing.T) string {
			return "sequoiadb" + strings.TrimPrefix(MariaDB(t), "mysql") + "?engine=InnoDB"
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			sink := tt.sink(t)
			checking(t, sink, "").run(t, 0, "check")
			unfit := checking(t, sink, `, "`+tt.column+`" DATE`)
			hasLines(t, unfit.run(t, 1, "check"), tt.want)
			hasLines(t, unfit.run(t, 3, "run")+unfit.run(t, 3, "status"), "paused", tt.want)
		})
	}
	t.Run("snowflake", func(t *testing.T) { // without a key, it connects to nothing
		address := "snowflake://u@a/d?endpoint=http://127.0.0.1:1&private_key_file=" + scratchFile(t, "no key")
		unfit := checking(t, address, `, "_REDOLINE_X" DATE`)
		hasLines(t, unfit.run(t, 1, "check"), "holds no RSA key", "are Redoline's own")
	})
}

func TestCheckPrintsTheRightsThatRedisNeeds(t *testing.T) {
	t.Parallel()
	address := strings.TrimPrefix(Redis(t), "redis://")
	admin := redis.NewClient(&redis.Options{Addr: address})
	defer admin.Close()
	recordOK(t, admin.Do(t.Context(), "ACL", "SETUSER", "loader", "on", ">hunter2", "+info").Err())
	c := checking(t, "redis://loader:hunter2@"+address, "")
	for line := range strings.Lines(c.run(t, 1, "check")) {
		if strings.HasPrefix(line, "ACL") {
			var command []any
			for word := range strings.FieldsSeq(line) {
				command = append(command, strings.Trim(word, `"`))
			}
			recordOK(t, admin.Do(t.Context(), command...).Err())
		}
	}
	c.run(t, 0, "check")
	c.run(t, 0, "run")
}
