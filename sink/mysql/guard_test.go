package mysql_test

import (
	"net/url"
	"testing"

	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/testcontainers"
)

func TestTheTargetStoresWhatItIsGiven(t *testing.T) {
	for name, server := range map[string]func(testing.TB) string{"MariaDB": testcontainers.MariaDB, "MySQL": testcontainers.MySQL} {
		for _, tt := range []struct {
			name string
			test func(*targettest.Table)
		}{
			{"zero in an AUTO_INCREMENT key", testZeroKey},
			{"a cascade", testCascade},
			{"a collation", testCollation},
			{"ON UPDATE CURRENT_TIMESTAMP", testStampedColumn},
			{"a trigger", testTrigger},
			{"a trigger, and no right to see it", testHiddenTrigger},
		} {
			t.Run(name+"/"+tt.name, func(t *testing.T) { tt.test(targettest.Open(t, server(t), mysql.Open)) })
		}
	}
}

const (
	numbered = "create table t (id number(9) primary key, v varchar2(9))"
	stamped  = "CREATE TRIGGER app.stamped BEFORE UPDATE ON app.t FOR EACH ROW SET new.v = 'stamped'"
	everyRow = "SELECT group_concat(id, v ORDER BY id) FROM app.t"
)

func testZeroKey(table *targettest.Table) {
	table.ByHand("CREATE DATABASE app", "CREATE TABLE app.t (id bigint AUTO_INCREMENT PRIMARY KEY, v varchar(9)) CHARSET utf8mb4")
	table.Must(table.Adopt(numbered))
	for _, id := range []string{"5", "0", "6"} {
		table.Must(table.Insert(id, "a"))
	}
	table.Want(everyRow, "0a,5a,6a")
}

func testCascade(table *targettest.Table) {
	table.Must(table.Follow(numbered))
	table.ByHand("CREATE TABLE app.child (parent bigint, FOREIGN KEY (parent) REFERENCES app.t (id) ON DELETE CASCADE)",
		"INSERT INTO app.t VALUES (1, 'a'), (2, 'b')", "INSERT INTO app.child VALUES (1), (2)")
	table.Must(table.Delete("1", "a"))
	table.Must(table.Through(table.Address+"?triggers=fire", mysql.Open).Delete("2", "b"))
	table.Want("SELECT group_concat(parent) FROM app.child", "1")
}

func testCollation(table *targettest.Table) {
	table.Must(table.Follow("create table t (id varchar2(9) primary key, v varchar2(9))"))
	table.Must(table.Insert("a", "1"))
	for collation, twin := range map[string]string{"utf8mb4_general_ci": "A", "utf8mb4_bin": "a "} {
		table.ByHand("ALTER TABLE app.t MODIFY id varchar(9) COLLATE " + collation)
		table.Unfit(table.Insert(twin, "2"), collation)
	}
	table.Want("SELECT group_concat(v) FROM app.t", "1")
}

func testStampedColumn(table *targettest.Table) {
	table.Must(table.Follow("create table t (id number(9) primary key, c char(1), n number(9,2), at date)"))
	table.ByHand("ALTER TABLE app.t MODIFY at datetime ON UPDATE CURRENT_TIMESTAMP", "ALTER TABLE app.t ADD filled bigint")
	table.Must(table.Insert("1", "a", "1.5", "2001-02-03T04:05:06"))
	table.Must(table.Follow("alter table t modify c char(3)"))
	table.Must(table.Follow("alter table t add filled number(9) default 7", "alter table t rename column at to seen",
		"alter table t modify n number"))
	table.Want("SELECT concat_ws('|', c, n, seen, filled) FROM app.t", "a  |1.5|2001-02-03 04:05:06|7")
}

func testTrigger(table *targettest.Table) {
	table.Must(table.Follow(numbered))
	table.Must(table.Insert("1", "a"))
	table.ByHand(stamped)
	table.Unfit(table.Insert("1", "b"), "the trigger `stamped`")
	table.Want(everyRow, "1a")
	table.Must(table.Through(table.Address+"?triggers=fire", mysql.Open).Insert("1", "b"))
	table.Want(everyRow, "1stamped")
}

func testHiddenTrigger(admin *targettest.Table) {
	const rights = "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON "
	admin.ByHand("CREATE USER copier IDENTIFIED BY 'secret'", rights+"redoline.* TO copier", rights+"app.* TO copier")
	address, err := url.Parse(admin.Address)
	admin.Must(err)
	address.User = url.UserPassword("copier", "secret")
	table := admin.Through(address.String(), mysql.Open)
	table.Must(table.Follow(numbered))
	table.Must(table.Insert("1", "a"))
	table.ByHand(stamped)
	table.Unfit(table.Insert("1", "b"), "trigger")
	table.Want(everyRow, "1a")
	table.ByHand("DROP TRIGGER app.stamped")
	table.Must(table.Insert("1", "b"))

	table.ByHand("CREATE TRIGGER app.noted AFTER DELETE ON app.t FOR EACH ROW DELETE FROM redoline._redoline_journal")
	table.Unfit(table.Delete("1", "b"), "trigger")
	table.Want(everyRow, "1b")
}
