package catalogimage

import (
	"crypto/rand"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
)

type rig struct {
	*testing.T
	broker  *kfake.Cluster
	cluster kafka.Cluster
	log     strings.Builder
	version int64
}

func newRig(t *testing.T) *rig {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "p.ddl"))
	r := &rig{T: t, broker: broker}
	r.must(err)
	t.Cleanup(broker.Close)
	r.cluster = kafka.At(broker.ListenAddrs())
	r.cluster.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) produce(records ...*kgo.Record) {
	client, err := r.cluster.Client()
	r.must(err)
	defer client.Close()
	r.must(client.ProduceSync(r.Context(), records...).FirstErr())
}

// publish adds events that have headers, and that do not compress, so that an image of 300 has several parts.
func (r *rig) publish(stream string, events int) {
	var records []*kgo.Record
	for range events {
		r.version++
		e := event.DDL{Stream: stream, TableID: 1, Version: r.version, Kind: event.Truncated, After: &schema.Table{ID: 1}}
		e.After.Storage.Details.Tablespace = "USERS"
		for range 100 {
			e.Statement += rand.Text()
		}
		record, err := e.Record("p", 1)
		r.must(err)
		records = append(records, record)
	}
	r.produce(records...)
}

func (r *rig) read() Image {
	im, err := Read(r.Context(), r.cluster, "p")
	r.must(err)
	return im
}

// imageOf returns one of 300 events without the versions 2 and 3.
func (r *rig) imageOf(stream string) Image {
	r.publish(stream, 300)
	im := r.read().Without(map[int64]bool{2: true, 3: true})
	im.OmitsColumns = true
	return im
}

func TestAnImageIsReadWithTheEventsThatFollowIt(t *testing.T) {
	r := newRig(t)
	r.must(Save(t.Context(), r.cluster, "p", r.imageOf("s")))
	r.publish("s", 5)
	want, err := r.cluster.History(t.Context(), "p")
	r.must(err)
	got := r.read()
	if !reflect.DeepEqual(got.History(), slices.Delete(want, 1, 3)) || got.Omitted[1] != 3 || !got.OmitsColumns || got.Next() != 305 {
		t.Errorf("got %d events up to offset %d, and the omissions %v", len(got.Events), got.Next(), got.Omitted)
	}
	if r.log.Len() > 0 {
		t.Errorf("it has logged %s", &r.log)
	}
}

func TestAnImageThatIsHalfWrittenLeavesTheLastInUse(t *testing.T) {
	r := newRig(t)
	r.must(Save(t.Context(), r.cluster, "p", r.imageOf("s")))
	for _, part := range []string{"1", "2", "1"} {
		r.produce(&kgo.Record{Topic: "p.catalog", Key: []byte(part), Value: []byte("x")})
	}
	if got := r.read(); len(got.Events) != 298 {
		t.Errorf("got %d events, want the image's 298", len(got.Events))
	}
}

func TestAnImageOfNoUseIsPassedOver(t *testing.T) {
	write := func(r *rig, spoil func([]byte)) {
		data, err := r.imageOf("s").encode()
		r.must(err)
		spoil(data)
		r.must(r.cluster.WriteParts(r.Context(), r.cluster.CatalogTopic("p"), data))
	}
	for _, tt := range []struct {
		name, warning string
		prepare       func(*rig)
	}{
		{"there is none", "", func(r *rig) { r.publish("s", 300) }},
		{"damaged", "of no use", func(r *rig) { write(r, func(data []byte) { data[len(data)/2]++ }) }},
		{"of a later release", "format 2", func(r *rig) { write(r, func(data []byte) { data[0]++ }) }},
		{"a foreign record follows", "foreign record", func(r *rig) {
			write(r, func([]byte) {})
			r.produce(&kgo.Record{Topic: "p.catalog"})
		}},
		{"of another stream", "other events", func(r *rig) {
			r.publish("s", 300)
			r.must(Save(r.Context(), r.cluster, "p", newRig(r.T).imageOf("former")))
		}},
		{"of a topic that has lost its end", "other events", func(r *rig) {
			im := r.imageOf("s")
			im.Events[len(im.Events)-1].Record.Offset = 300
			r.must(Save(r.Context(), r.cluster, "p", im))
		}},
		{"the user may not read it", "TOPIC_AUTHORIZATION_FAILED", func(r *rig) {
			write(r, func([]byte) {})
			r.broker.ControlKey(kmsg.ListOffsets.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				r.broker.KeepControl()
				return denial(request.(*kmsg.ListOffsetsRequest))
			})
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t)
			tt.prepare(r)
			if got := r.read(); len(got.Events) != 300 || len(got.Omitted) > 0 {
				t.Errorf("got %d events, want all 300", len(got.Events))
			}
			if log := r.log.String(); !strings.Contains(log, tt.warning) || tt.warning == "" && log != "" {
				t.Errorf("the log is %q, want %q", log, tt.warning)
			}
		})
	}
}

func denial(request *kmsg.ListOffsetsRequest) (_ kmsg.Response, _ error, denied bool) { //nolint:staticcheck // in kfake's order
	response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
	partitions := []kmsg.ListOffsetsResponseTopicPartition{{ErrorCode: kerr.TopicAuthorizationFailed.Code}}
	response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "p.catalog", Partitions: partitions}}
	return response, nil, request.Topics[0].Topic == "p.catalog"
}

func TestAReaderThatIsBehindGetsOnlyWhatComesBeforeItsFirstGap(t *testing.T) {
	// Table 1 has had the odd versions up to 11, and table 2 the even ones up to 12.
	var all Image
	for version := int64(1); version <= 12; version++ {
		all.Events = append(all.Events, Event{&event.DDL{TableID: 2 - version%2, Version: version}, &kgo.Record{Offset: version - 1}})
	}
	im := all.Without(map[int64]bool{3: true, 4: true, 7: true, 8: true, 10: true})
	for _, tt := range []struct {
		needs [2]int64
		next  int64
	}{
		{[2]int64{11, 12}, 12}, {[2]int64{9, 12}, 12}, {[2]int64{7, 12}, 6}, {[2]int64{11, 10}, 9},
		{[2]int64{7, 4}, 2}, {[2]int64{11, 0}, 2}, {[2]int64{0, 0}, 1},
	} {
		if got := im.For(func(table int64) int64 { return tt.needs[table-1] }).Next(); got != tt.next {
			t.Errorf("one that needs the versions from %v on reads on at offset %d, want %d", tt.needs, got, tt.next)
		}
	}
}
