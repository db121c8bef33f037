package sink_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/schemaregistry"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/testcontainers"
)

const keyedPair = `CREATE TABLE a (id NUMBER(9) PRIMARY KEY)
	CREATE TABLE b (id NUMBER(9) PRIMARY KEY, v VARCHAR2(1))
	+ a 1
	+ b 1 1`

func (r *rig) newRegistry() string {
	servers, err := embedded.Open(r.Context(), embedded.Options{Dir: r.TempDir(), Registry: true})
	r.check(err)
	r.Cleanup(func() { _ = servers.Close() })
	return servers.RegistryURL
}

// occupy gives the first ids of a registry to schemas of no table.
func (r *rig) occupy(registry string) string {
	client, err := sr.NewClient(sr.URLs(registry))
	r.check(err)
	for i := range 9 {
		text := fmt.Sprintf(`{"type":"record","name":"Foreign%d","fields":[]}`, i)
		_, err := client.RegisterSchema(r.Context(), fmt.Sprint("foreign", i), sr.Schema{Schema: text}, -1, -1)
		r.check(err)
	}
	return registry
}

// wrongIDs says which id of a table's newest row is not that of its schema in a registry.
func (r *rig) wrongIDs(registry, topic string) string {
	checkpoint, err := kafka.At(r.servers.Brokers).LastCheckpoint(r.Context(), event.Prefix(topic[:1]))
	r.check(err)
	var newest *kgo.Record
	var sequence int64
	for index, end := range checkpoint.Ends[topic] {
		if end == 0 {
			continue
		}
		last := r.recordAt(topic, int32(index), end-1)
		header, err := event.ReadHeader(last)
		r.check(err)
		if header.Sequence > sequence {
			newest, sequence = last, header.Sequence
		}
	}
	client, err := sr.NewClient(sr.URLs(registry))
	r.check(err)
	for name, data := range map[string][]byte{"Key": newest.Key, "Envelope": newest.Value} {
		id := int(binary.BigEndian.Uint32(data[1:]))
		text, _ := client.SchemaByID(r.Context(), id) // one that is missing is empty
		var record struct{ Name, Namespace string }
		if json.Unmarshal([]byte(text.Schema), &record) != nil || record.Name != name || record.Namespace != topic {
			return fmt.Sprintf("the %s of %s has the id %d, which is %.80q", name, topic, id, text.Schema)
		}
	}
	return ""
}

func (r *rig) recordAt(topic string, index int32, offset int64) *kgo.Record {
	start := map[string]map[int32]kgo.Offset{topic: {index: kgo.NewOffset().At(offset)}}
	consumer, err := kafka.At(r.servers.Brokers).Client(kgo.ConsumePartitions(start))
	r.check(err)
	defer consumer.Close()
	fetches := consumer.PollFetches(r.Context())
	r.check(fetches.Err())
	return fetches.Records()[0]
}

func (r *rig) wantIDs(registry string, topics ...string) {
	r.Helper()
	for _, topic := range topics {
		if wrong := r.wrongIDs(registry, topic); wrong != "" {
			r.Fatal(wrong)
		}
	}
}

func (r *rig) events(prefix event.Prefix) int {
	history, err := kafka.At(r.servers.Brokers).History(r.Context(), prefix)
	r.check(err)
	return len(history)
}

func TestIDsAreThoseOfTheRegistryInUse(t *testing.T) {
	for name, way := range map[string]*relay{"the source": nil, "a mapped copy": {}, "a copy by PASSTHRU": {passThru: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			prefix := event.Prefix("p")
			r.relay = way
			if way != nil {
				prefix = "c"
			}
			r.play(keyedPair + "\n= a id: 1\n+ a 2\n= a id: 1, 2")
			if n := r.events(prefix); n != 2 {
				t.Fatalf("a restart with the same registry has led to %d events, want 2", n)
			}
			r.servers.RegistryURL = r.occupy(r.newRegistry())
			r.play("~ a 1 > 3\n+ b 2 2\n+ a 4\n= a id: 2, 3, 4")
			r.wantIDs(r.servers.RegistryURL, string(prefix)+".S.A", string(prefix)+".S.B")
		})
	}
}

// A following is a script's reader that goes on with one more row when it is told to.
type following struct {
	script
	more <-chan struct{}
}

func (f following) Read(
	ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error,
) error {
	if err := f.script[:len(f.script)-1].Read(ctx, position, tables, publish); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-f.more:
		return f.script.Read(ctx, json.RawMessage(strconv.Itoa(len(f.script)-1)), tables, publish)
	}
}

// front returns the URL of a proxy to the registry that route names for each request. Without one, route has answered.
func (r *rig) front(route func(http.ResponseWriter, *http.Request) (registry string)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if registry, _ := url.Parse(route(w, request)); registry.Host != "" {
			httputil.NewSingleHostReverseProxy(registry).ServeHTTP(w, request)
		}
	}))
	r.Cleanup(server.Close)
	return server.URL
}

func TestARegistryThatIsEmptiedUnderARunningSource(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(keyedPair + "\n+ a 2")
	full, emptied := r.servers.RegistryURL, r.occupy(r.newRegistry())
	var swapped atomic.Bool
	more := make(chan struct{})
	var once sync.Once
	registry := r.front(func(_ http.ResponseWriter, request *http.Request) string {
		if !swapped.Load() {
			return full
		}
		if request.URL.Path == "/subjects/p.ddl-value/versions" { // the source has noticed
			once.Do(func() { close(more) })
		}
		return emptied
	})
	ended := make(chan error, 1)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	go func() {
		ended <- source.Run(ctx, source.Config{
			Brokers: r.servers.Brokers, RegistryURL: registry, Prefix: "p", Partitions: 3,
			IdleCheckpoint: 50 * time.Millisecond, Log: r.log,
		}, following{r.script, more})
	}()
	r.until(func() string {
		if r.events("p") < 2 {
			return "the tables are not published"
		}
		return ""
	})
	swapped.Store(true)
	r.check(<-ended)
	r.wantIDs(emptied, "p.S.A")
}

func TestADDLWaitsForAReadOnlyRegistry(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(keyedPair + "\n= a id: 1")
	real := r.servers.RegistryURL
	var refusals atomic.Int64
	r.servers.RegistryURL = r.front(func(w http.ResponseWriter, request *http.Request) string {
		if request.Method == http.MethodPost && request.URL.Path == "/subjects/p.S.A-value/versions" && refusals.Add(1) <= 3 {
			http.Error(w, `{"error_code":42205,"message":"Subject p.S.A-value is in read-only mode"}`, http.StatusUnprocessableEntity)
			return ""
		}
		return real
	})
	r.play("ALTER TABLE a ADD v NUMBER(9)\n+ a 2 2\n= a id v: 1 -, 2 2")
}

func TestASourceNeedsNoRightToSetCompatibility(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	real := r.servers.RegistryURL
	r.servers.RegistryURL = r.front(func(w http.ResponseWriter, request *http.Request) string {
		if request.Method == http.MethodPut {
			http.Error(w, `{"error_code":40301,"message":"User is denied operation WriteCompatibility"}`, http.StatusForbidden)
			return ""
		}
		return real
	})
	r.play(keyedPair + "\nALTER TABLE a ADD v NUMBER(9)\nALTER TABLE a MODIFY v NUMBER(30,5)\n+ a 2 2.5\n= a id v: 1 -, 2 2.5")
	r.wantIDs(real, "p.S.A", "p.S.B")
}

func TestApicurioTakesEveryDDL(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(keyedPair + "\n= a id: 1")
	apicurio := testcontainers.Apicurio(t)
	r.servers.RegistryURL = apicurio

	registry, err := schemaregistry.New(schemaregistry.Options{URL: apicurio, Prefix: "p"})
	r.check(err)
	rights, err := registry.Rights(t.Context())
	subjects, errSubjects := registry.Subjects(t.Context())
	r.check(errors.Join(err, errSubjects))
	if !rights.Reads || !rights.Writes || !rights.Configures || len(subjects) > 0 {
		t.Fatalf("asking gave the rights %+v, and made the subjects %q", rights, subjects)
	}

	r.play(`+ a 2
		ALTER TABLE b ADD w NUMBER(9)
		+ b 2 2 2
		ALTER TABLE b RENAME COLUMN w TO x
		ALTER TABLE b RENAME COLUMN id TO k
		ALTER TABLE b MODIFY x NUMBER(30,5)
		ALTER TABLE b MODIFY v VARCHAR2(9)
		ALTER TABLE b DROP COLUMN v
		ALTER TABLE b ADD v VARCHAR2(9)
		ALTER TABLE b RENAME COLUMN x TO w
		+ b 3 3.5 c
		= b k w v: 1 - -, 2 2 -, 3 3.5 c`)
	r.wantIDs(apicurio, "p.S.A", "p.S.B")
	before := r.events("p")
	r.play("+ a 3\n= a id: 1, 2, 3")
	if after := r.events("p"); after != before {
		t.Errorf("a restart with the same registry has added %d events", after-before)
	}

	client, err := sr.NewClient(sr.URLs(apicurio))
	r.check(err)
	foreign := `{"type":"record","name":"Envelope","namespace":"p.S.C","fields":[{"name":"op","type":"int"}]}`
	_, err = client.RegisterSchema(t.Context(), "p.S.C-value", sr.Schema{Schema: foreign}, -1, -1)
	r.check(err)
	r.play("CREATE TABLE c (n NUMBER(9))\n? S.C stopped .* another producer has used that subject")
}
