package monitor

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoline/redoline/ops/status"
)

// A metric has one of the three functions, each of which may find that it has no value.
type metric struct {
	name, help string

	source func(*status.Status) (float64, bool)
	sink   func(*status.Status) (float64, bool)
	table  func(*status.Status, status.Table) (float64, bool)
}

var metrics = []metric{
	{name: "source_tasks", help: "Source tasks that run, standbys included.",
		source: func(s *status.Status) (float64, bool) { return float64(s.SourceTasks), true }},
	{name: "source_scn", help: "SCN of the source's last checkpoint.",
		source: func(s *status.Status) (float64, bool) { return float64(s.SCN), !s.Checkpointed.IsZero() }},
	{name: "source_events_total", help: "Row changes and DDL events published.",
		source: func(s *status.Status) (float64, bool) { return float64(s.Events), true }},
	{name: "source_checkpoint_age_seconds", help: "Time since the source's last checkpoint.",
		source: func(s *status.Status) (float64, bool) { return between(s.Checkpointed, s.Time) }},
	{name: "source_last_change_age_seconds", help: "Age of the last change read from the database.",
		source: withHealth(func(s *status.Status) (float64, bool) { return between(s.Health.Mined, s.Time) })},
	{name: "source_oldest_open_transaction_seconds", help: "Age of the oldest open transaction, or 0.", source: withHealth(oldestOpen)},
	{name: "source_spilled_bytes", help: "Disk space that open transactions take.",
		source: withHealth(func(s *status.Status) (float64, bool) { return float64(s.Health.SpilledBytes), true })},
	{name: "source_redo_left_seconds", help: "Redo kept before the oldest log that a restart needs, less the checkpoint's age.", source: withHealth(redoLeft)},
	{name: "source_warnings", help: "Warnings of the reader, which redoline status shows.",
		source: withHealth(func(s *status.Status) (float64, bool) { return float64(len(s.Health.Warnings)), true })},
	{name: "source_outage_seconds", help: "How long the source's work has kept failing, or 0.", source: outage("source")},
	{name: "source_rewind_scns_left", help: "SCNs that a rewind has yet to read, or 0.", source: rewindLeft},
	{name: "control_foreign_records", help: "Records of the control topic that are not Redoline's, and are passed over.",
		source: func(s *status.Status) (float64, bool) { return float64(s.Unreadable.Foreign.Count), true }},
	{name: "control_newer_records", help: "Records of the control topic that this release is too old to read.",
		source: func(s *status.Status) (float64, bool) { return float64(s.Unreadable.Newer.Count), true }},

	{name: "sink_tasks", help: "Tasks of the sink that run.",
		sink: func(s *status.Status) (float64, bool) { return float64(s.SinkTasks), true }},
	{name: "sink_outage_seconds", help: "How long the sink's work has kept failing, or 0.", sink: outage("sink")},
	{name: "sink_dead_letters_total", help: "Records that the sink has set aside, whether replayed since or not.",
		sink: func(s *status.Status) (float64, bool) { return float64(s.DeadLetters), true }},

	{name: "table_lag_seconds", help: "How long the oldest record that the sink has not applied has been on Kafka.",
		table: func(_ *status.Status, t status.Table) (float64, bool) { return t.LagSeconds, true }},
	{name: "table_lag_records", help: "Offsets that the sink has yet to apply.",
		table: func(_ *status.Status, t status.Table) (float64, bool) { return float64(t.Behind), true }},
	{name: "table_published_records_total", help: "Offsets of the table's topics.",
		table: func(_ *status.Status, t status.Table) (float64, bool) { return float64(t.Published), true }},
	{name: "table_applied_records_total", help: "Offsets that the sink has applied.",
		table: func(_ *status.Status, t status.Table) (float64, bool) { return float64(t.Published - t.Behind), true }},
	{name: "table_retention_left_seconds", help: "Time until Kafka may delete a record that the sink has not applied.",
		table: func(s *status.Status, t status.Table) (float64, bool) { return between(s.Time, t.Deadline) }},
	{name: "table_suspect", help: "1 while the target's table may differ from the source's.",
		table: func(_ *status.Status, t status.Table) (float64, bool) { return one(t.Suspect != nil), true }},
	{name: "table_verified_age_seconds", help: "Time since verify last proved the table equal.",
		table: func(s *status.Status, t status.Table) (float64, bool) { return between(t.Verified, s.Time) }},
	{name: "table_snapshot_rows", help: "Rows that the snapshot under way has read.",
		table: withSnapshot(func(s *status.Snapshot) (float64, bool) { return float64(s.Rows), true })},
	{name: "table_snapshot_estimated_rows", help: "The database's guess at the rows of the snapshot under way.",
		table: withSnapshot(func(s *status.Snapshot) (float64, bool) { return float64(s.Estimate), s.Estimate > 0 })},
	{name: "table_snapshot_failing", help: "1 if the snapshot under way keeps failing.",
		table: withSnapshot(func(s *status.Snapshot) (float64, bool) { return one(s.Error != ""), true })},
}

var states = []status.State{status.Streaming, status.Syncing, status.Rereading, status.Paused, status.Waiting, status.Stopped, status.Detached, status.Unmapped}

// metrics writes Prometheus's text format. It leaves out what may no longer be true.
func (s *server) metrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	out, p := exposition{bufio.NewWriter(w), label("prefix", string(s.Pipeline.Prefix))}, s.picture.Load()
	defer out.Flush()
	fresh := p.fresh()
	out.family("status_up", "1 if the task has read the pipeline's state from Kafka in the last 30 seconds.")("", one(fresh), true)
	if !fresh {
		return
	}
	rows := tableRows(p.sinks)
	for _, m := range metrics {
		sample := out.family(m.name, m.help)
		if m.source != nil {
			value, ok := m.source(p.sinks[0])
			sample("", value, ok)
		}
		for _, sink := range p.sinks {
			if m.sink != nil && sink.SinkSeen {
				value, ok := m.sink(sink)
				sample(sinkLabel(sink), value, ok)
			}
		}
		for _, r := range rows {
			if m.table != nil && r.status.SinkSeen {
				value, ok := m.table(r.status, *r.table)
				sample(r.labels, value, ok)
			}
		}
	}
	sample := out.family("table_state", "1 for the state that the table is in.")
	for _, r := range rows {
		sample(r.labels+","+label("state", string(r.table.State)), 1, true)
	}
	sample = out.family("tables", "Tables in each state.")
	for _, sink := range p.sinks {
		counts := map[status.State]float64{}
		for _, t := range sink.Tables {
			counts[t.State]++
		}
		for _, state := range states {
			sample(sinkLabel(sink)+","+label("state", string(state)), counts[state], true)
		}
	}
}

type tableRow struct {
	status *status.Status
	table  *status.Table
	labels string
}

// tableRows lists the tables that exist. The id tells a table from a namesake that is paused before its DROP.
func tableRows(sinks []*status.Status) (rows []tableRow) {
	for _, s := range sinks {
		for i, t := range s.Tables {
			if slices.Contains(states, t.State) {
				rows = append(rows, tableRow{s, &s.Tables[i], sinkLabel(s) + "," + label("table", t.Name.String()) + "," + label("table_id", fmt.Sprint(t.ID))})
			}
		}
	}
	return rows
}

func sinkLabel(s *status.Status) string {
	if !s.SinkSeen {
		return "," + label("sink", "")
	}
	return "," + label("sink", s.Sink)
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
}

type exposition struct {
	*bufio.Writer
	prefix string
}

// family begins a metric, and returns what writes its samples.
func (e exposition) family(name, help string) func(labels string, value float64, ok bool) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(e, "# HELP redoline_%s %s\n# TYPE redoline_%[1]s %[3]s\n", name, help, kind)
	return func(labels string, value float64, ok bool) {
		if ok {
			fmt.Fprintf(e, "redoline_%s{%s%s} %s\n", name, e.prefix, labels, strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// between returns the seconds from one time to a later one, if both are known.
func between(from, to time.Time) (float64, bool) {
	return max(0, float64(to.Sub(from).Milliseconds())/1000), !from.IsZero() && !to.IsZero()
}

func withHealth(value func(*status.Status) (float64, bool)) func(*status.Status) (float64, bool) {
	return func(s *status.Status) (float64, bool) {
		if s.Health == nil {
			return 0, false
		}
		return value(s)
	}
}

func withSnapshot(value func(*status.Snapshot) (float64, bool)) func(*status.Status, status.Table) (float64, bool) {
	return func(_ *status.Status, t status.Table) (float64, bool) {
		if t.Snapshot == nil {
			return 0, false
		}
		return value(t.Snapshot)
	}
}

func oldestOpen(s *status.Status) (float64, bool) {
	if len(s.Health.Open) == 0 {
		return 0, true
	}
	return between(s.Health.Open[0].Since, s.Health.Mined)
}

// redoLeft supposes that old logs go as fast as time passes, also while the source is down.
func redoLeft(s *status.Status) (float64, bool) {
	margin, ok := between(s.Health.OldestLog, s.Health.NeededLog)
	age, _ := between(s.Checkpointed, s.Time)
	return max(0, margin-age), ok
}

func rewindLeft(s *status.Status) (float64, bool) {
	if s.Rewind == nil {
		return 0, true
	}
	return float64(max(0, s.Rewind.Mark-s.Rewind.At)), true
}

func outage(task string) func(*status.Status) (float64, bool) {
	return func(s *status.Status) (longest float64, _ bool) {
		for _, o := range s.Outages {
			if seconds, _ := between(o.Since, s.Time); o.Task == task {
				longest = max(longest, seconds)
			}
		}
		return longest, true
	}
}
