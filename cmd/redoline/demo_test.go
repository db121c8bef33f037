package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/ops/status"
)

// begin runs a command until the test ends, and returns its output.
func begin(t *testing.T, args ...string) *bufio.Scanner {
	t.Helper()
	out, in := io.Pipe()
	c, ended := rootCommand(), make(chan error, 1)
	c.SetOut(in)
	c.SetArgs(args)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	go func() {
		ended <- c.ExecuteContext(ctx)
		in.Close()
	}()
	t.Cleanup(func() {
		cancel()
		_, _ = io.Copy(io.Discard, out)
		if err := <-ended; err != nil && !errors.Is(err, context.Canceled) {
			t.Errorf("redoline %s: %v", args, err)
		}
	})
	return bufio.NewScanner(out)
}

// awaitLine returns the submatches of the first line that fits.
func awaitLine(t *testing.T, out *bufio.Scanner, pattern string) []string {
	t.Helper()
	for out.Scan() {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(out.Text()); m != nil {
			return m
		}
	}
	t.Fatalf("no line is like %s", pattern)
	return nil
}

func TestTheDemoEndsEqualWithNothingBehind(t *testing.T) {
	t.Setenv("REDOLINE_DATA_DIR", t.TempDir())
	demo := begin(t, "demo")
	awaitLine(t, demo, `SHOP.ORDERS .* equal`)
	t.Setenv("REDOLINE_DATA_DIR", awaitLine(t, demo, `REDOLINE_DATA_DIR=(\S+) redoline status`)[1])
	awaitLine(t, begin(t, "status"), `SHOP.ORDERS +streaming +\d+ +0 +0s`)
}

func TestTheServedDemoHasOnePauseThatItsTokenEnds(t *testing.T) {
	t.Setenv("REDOLINE_DATA_DIR", t.TempDir())
	demo := begin(t, "demo", "--serve")
	page := awaitLine(t, demo, `(http://127\.0\.0\.1:\d+/)#token=(\w+)`)
	t.Setenv("REDOLINE_DATA_DIR", awaitLine(t, demo, `REDOLINE_DATA_DIR=(\S+) redoline status`)[1])
	awaitLine(t, demo, "Ctrl-C")

	watch := begin(t, "status", "--watch", "--json")
	var current status.Status
	if err := json.Unmarshal([]byte(awaitLine(t, watch, ".+")[0]), &current); err != nil {
		t.Fatal(err)
	}
	paused := slices.DeleteFunc(current.Tables, func(t status.Table) bool { return t.Pause == nil })
	if len(paused) != 1 {
		t.Fatalf("the paused tables are %v, want one", paused)
	}

	body := fmt.Sprintf(`{"sink":"sink","table":%d,"action":"follow","pause":%q}`, paused[0].ID, paused[0].Pause.ID)
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) { // until the page has seen the pause too
		request, _ := http.NewRequest(http.MethodPost, page[1]+"api/actions", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+page[2])
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode == http.StatusAccepted {
			break
		} else if response.StatusCode != http.StatusConflict || time.Since(began) > time.Minute {
			t.Fatal(response.Status)
		}
	}
	awaitLine(t, demo, `SQLite .* DROP COLUMN "fax"`)
	go func() {
		for demo.Scan() {
		}
	}()
	awaitLine(t, watch, `"rate":[1-9].*"action":"follow".*"answered":true`)

	progress := begin(t, "snapshot", "SHOP.CUSTOMERS", "--wait")
	awaitLine(t, progress, "Waiting for the source")
	awaitLine(t, progress, "The source is done")
}
