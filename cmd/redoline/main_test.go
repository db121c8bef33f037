package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/redoline/redoline/ops/replica"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"redoline": main}) }

func TestScripts(t *testing.T) {
	// $REFUSER is a server that is no database, and as a registry refuses every schema.
	refuser := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error_code":409,"message":"not here"}`, http.StatusConflict)
	}))
	refuser.Config.ReadHeaderTimeout = time.Second // a database's client waits for an answer
	refuser.Start()
	t.Cleanup(refuser.Close)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "wrong": wrong, "query": query},
		Setup: func(env *testscript.Env) error {
			env.Setenv("REFUSER", refuser.Listener.Addr().String())
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// exits CODE [NAME=VALUE...] ARGUMENT... runs redoline, with those variables
// for this once, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, args := args[0], args[1:]
	for ; len(args) > 0 && strings.HasPrefix(args[0], "REDOLINE_"); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		defer ts.Setenv(name, ts.Getenv(name))
		ts.Setenv(name, value)
	}
	code := 0
	if err := ts.Exec("redoline", args...); err != nil {
		exit, ok := err.(interface{ ExitCode() int }) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("the exit code is %d, want %s", code, want)
	}
}

// wrong NAME=VALUE checks that redoline run exits with 2 and names that
// setting, and does not print the password of the scripts, hunter2.
func wrong(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, []string{"2", args[0], "run"})
	name, _, _ := strings.Cut(args[0], "=")
	if out := ts.ReadFile("stderr"); !strings.Contains(out, name) || strings.Contains(out+ts.ReadFile("stdout"), "hunter2") {
		ts.Fatalf("the message must name %s, and show no password", name)
	}
}

// query FILE SQL prints the one value that a query of a SQLite file gives.
func query(ts *testscript.TestScript, _ bool, args []string) {
	db, err := replica.Open("sqlite:" + ts.MkAbs(args[0]))
	ts.Check(err)
	defer db.Close()
	var value string
	ts.Check(db.QueryRow(args[1]).Scan(&value))
	fmt.Fprintln(ts.Stdout(), value)
}
