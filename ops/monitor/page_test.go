//go:build unix

package monitor

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// patience is how long anything may take, on a very slow machine.
const patience = 90 * time.Second

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(began) > patience {
			t.Fatal(err)
		}
	}
}

// replicate runs a pipeline from db into a SQLite file, and serves its page.
func replicate(t *testing.T, db *orasim.DB, policy sink.Policy) (url, target string) {
	t.Helper()
	ctx, dir, log := t.Context(), t.TempDir(), slog.New(slog.DiscardHandler)
	servers, err := embedded.Open(ctx, embedded.Options{Dir: dir, Broker: true, Registry: true})
	must(t, err)
	t.Cleanup(func() { servers.Close() })
	file := filepath.Join(dir, "target.db")
	to, err := sqlite.Open(ctx, file, "p/sink")
	must(t, err)
	tables, _ := filter.ParseTables("APP.*")
	ended := make(chan error)
	go func() {
		ended <- pipeline.Pipeline{
			Source: source.Config{
				Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 1, Tables: tables, Log: log,
			},
			Reader: &logminer.Live{Connector: db, Tables: tables, Poll: 50 * time.Millisecond, Log: log},
			Sink:   sink.Config{Brokers: servers.Brokers, Prefix: "p", Name: "sink", Policy: policy, Log: log},
			Target: to,
		}.Run(ctx)
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the pipeline ended with %v", err)
		}
		to.Close()
	})
	p := status.Pipeline{Brokers: servers.Brokers, Prefix: "p", Sink: "sink"}
	eventually(t, func() error { _, _, err := p.Position(ctx); return err })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(Start(ctx, Config{Pipeline: p, Token: token, Log: log}, listener))
	return "http://" + listener.Addr().String() + "/", "sqlite:" + file
}

func TestAnOperatorApprovesAPausedStatementInABrowser(t *testing.T) {
	b, db := newTab(t), orasim.New(orasim.Options{Seed: 1})
	url, target := replicate(t, db, sink.Policy{AddColumn: sink.Pause})
	_, err := db.CreateTable("APP.T", orasim.Spec{
		Columns: []orasim.Column{{Name: "ID", Type: orasim.Number(10, 0)}}, Keys: []orasim.Key{{Columns: []string{"ID"}}},
	})
	must(t, err)
	_, err = db.AddColumn("APP.T", orasim.Column{Name: "<script>", Type: orasim.Varchar2(20)})
	must(t, err)
	tx := db.Begin()
	must(t, errors.Join(tx.Insert("APP.T", orasim.Values{"ID": "1", "<script>": "arrived"}), tx.Commit()))

	b.resize(1200, 900)
	b.open(url)
	b.sees("#verdict", "APP.T is paused")
	b.sees("#attention p", "the policy is to pause at an added column")
	b.sees("#attention figure:first-child pre", `ADD ("<script>"`)
	b.sees("#attention figure:last-child pre", `ADD COLUMN "<script>"`)
	b.sees("#tables tr", "paused")
	if replica.Compare(t.Context(), target, db.Tables()) == nil {
		t.Fatal("the target has the change before anyone has approved it")
	}

	b.click("#attention button", "Follow")
	b.fill("#token", "not-"+token)
	b.click("#login button", "Unlock")
	b.sees("#login-error", "not the token")
	b.fill("#token", token)
	b.fill("#name", "<b>night shift")
	b.click("#login button", "Unlock")
	b.sees("#confirm pre", `ADD COLUMN "<script>"`)
	b.click("#confirm-yes", "Follow")

	b.sees("#tables tr", "streaming")
	b.sees("#verdict", "Everything is flowing")
	b.sees("#decisions tr", "<b>night shift@127.0.0.1")
	b.sees("#decisions tr", "handled")
	eventually(t, func() error { return replica.Compare(t.Context(), target, db.Tables()) })

	b.click("#tables button", "APP.T")
	b.sees("#history ins", "<script> VARCHAR2(20")
	if n := b.eval(`document.querySelectorAll("body script, body b").length`); n != 0.0 {
		t.Errorf("names have become %v elements", n)
	}
	for _, request := range b.requests {
		if !strings.HasPrefix(request, url) {
			t.Errorf("the page asked for %s", request)
		}
	}
	if len(b.requests) == 0 || len(b.complaints) > 0 {
		t.Errorf("after %d requests, the browser complains of %q", len(b.requests), b.complaints)
	}
}

func TestThePageTellsOfEveryTroubleAndIsReadOnlyWithoutAToken(t *testing.T) {
	b, s := newTab(t), troubledServer("")
	web := httptest.NewServer(s.routes())
	defer web.Close()
	b.resize(360, 700)
	b.open(web.URL)
	b.sees("#verdict.bad", "The sink keeps failing · APP.STOPPED is stopped")
	b.sees("#attention .card", "connection refused")
	b.sees("#attention .card", "it has no supplemental logging")
	b.sees("#attention .card", "The sink's other tables wait for it")
	b.sees("#attention .card", "2 updates found no row, verify listed 1 wrong row. It was last proved equal at")
	b.sees("#attention .card", "redoline verify APP.SUSPECT --repair")
	b.sees("#attention .card", "1 record of a newer format")
	b.sees("#attention > p", "2 foreign records")
	b.sees("#tables tr:first-child", "suspect")
	b.sees("#pipeline label:has(progress[max='100'][value='25'])", "Rewound to SCN 100")
	b.sees("#pipeline", "Dead letters")
	b.sees("#tables label:has(progress[max='1000'][value='250'])", "250 of about 1,000 rows")
	b.sees("#access", "Read-only")
	const disabledOfAll = `document.querySelectorAll("[data-action]:disabled").length + "/" + ` +
		`document.querySelectorAll("[data-action]").length`
	if n := b.eval(disabledOfAll); n != "4/4" {
		t.Errorf("%v buttons are disabled, want 4/4", n)
	}
	if wider := b.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth"); wider != 0.0 {
		t.Errorf("the page is %v pixels wider than a phone", wider)
	}

	stale := &status.Status{Prefix: "p", Sink: "sink", Time: time.Now().Add(-time.Hour), Tables: []status.Table{}, Health: &event.Health{}}
	s.take([]*status.Status{stale}, nil)
	s.take(nil, errors.New("no broker answers"))
	b.sees("#verdict.bad", "Kafka cannot be read: no broker answers")
	web.Close()
	b.sees("#verdict.bad", "does not answer")
	if len(b.complaints) > 0 {
		t.Errorf("the browser complains of %q", b.complaints)
	}
}
