package mysql_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/testcontainers"
)

// columns declares n columns of a type, whose names begin with a prefix.
func columns(prefix string, n int, typ string) string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf("%s%d %s", prefix, i, typ)
	}
	return strings.Join(all, ", ")
}

func keyedRow(id string, n int, value string) []string {
	return append([]string{id}, slices.Repeat([]string{value}, n)...)
}

const third = "0.3333333333333333333333333333333333333333"

func TestWideTables(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		for _, tt := range []struct {
			typ   string
			n     int
			value string
		}{
			{"number", 200, third},
			{"number", 998, "12.5"},
			{"varchar2(20)", 400, "twelve bytes"},
			{"varchar2(700)", 300, strings.Repeat("x", 700)},
			{"clob", 250, "text"},
			{"timestamp(9)", 220, "2026-01-10T00:00:10.123456789"},
		} {
			t.Run(fmt.Sprint(tt.n, " of ", tt.typ), func(t *testing.T) {
				table := targettest.Open(t, create(t), mysql.Open)
				table.Must(table.Follow("create table t (id number(9) primary key, " + columns("c", tt.n, tt.typ) + ")"))
				table.Must(table.Insert(keyedRow("1", tt.n, tt.value)...))
				table.Must(table.Follow("alter table t add last number default 7"))
				table.Must(table.Follow("alter table t drop primary key")) // which rebuilds it
				table.Want(fmt.Sprintf("SELECT concat(c0, c%d, last) FROM app.t", tt.n-1), tt.value+tt.value+"7")
			})
		}
	})
}

func TestTableGrowsWide(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		table := targettest.Open(t, create(t), mysql.Open)
		table.Must(table.Follow("create table t (id number(9) primary key, " + columns("c", 21, "varchar2(700)") + ")"))
		table.Must(table.Insert(keyedRow("1", 21, "a ")...))
		table.Must(table.Follow("alter table t add (" + columns("d", 30, "number default 1.5") + ")"))
		table.Must(table.Follow("alter table t add (" + columns("e", 700, "number") + ")"))
		table.Must(table.Insert(keyedRow("2", 751, "2")...))
		table.Want("SELECT group_concat(c20, d29, coalesce(e699, '-') ORDER BY id) FROM app.t", "a 1.5-,222")
	})
}

func TestWidthThatNeedsARightIsRefusedWithIt(t *testing.T) {
	admin := targettest.Open(t, testcontainers.MySQL(t), mysql.Open)
	admin.ByHand("CREATE DATABASE home", "CREATE USER copier IDENTIFIED BY 'secret'",
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON *.* TO copier")
	u, err := url.Parse(admin.Address + "home")
	admin.Must(err)
	u.User = url.UserPassword("copier", "secret")

	table := targettest.Open(t, u.String(), mysql.Open)
	table.Must(table.Follow("create table t (id number(9) primary key, " + columns("c", 38, "number") + ")"))
	table.Must(table.Follow("alter table t add (" + columns("d", 130, "number") + ")"))
	wider := table.Change("alter table t add (" + columns("e", 32, "number") + ")")
	table.Refused(table.Alter(wider), "GRANT SESSION_VARIABLES_ADMIN ON *.*")
	admin.ByHand("GRANT SESSION_VARIABLES_ADMIN ON *.* TO copier")
	table.Must(table.Alter(wider))
	table.Must(table.Insert(keyedRow("1", 200, third)...))
}

func TestRowThatNoPageHoldsIsRefused(t *testing.T) {
	table := targettest.Open(t, testcontainers.MySQL(t), mysql.Open)
	table.Must(table.Follow("create table t (id number(9) primary key, " + columns("c", 500, "number") + ")"))
	table.Refused(table.Insert(keyedRow("1", 500, third)...), "COLSEXCEPT")
}
