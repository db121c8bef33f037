package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/redoline/redoline/ops/status"
)

const (
	// shownChanges is how much of a table's history one answer holds.
	shownChanges = 50
	// historyLimit ends a request's reading of the DDL topic. The next goes on from there.
	historyLimit = 20 * time.Second
)

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // only a client that has gone makes it fail
}

func refuse(w http.ResponseWriter, code int, format string, args ...any) {
	reply(w, code, map[string]string{"error": fmt.Sprintf(format, args...)})
}

func (s *server) status(w http.ResponseWriter, _ *http.Request) {
	p := s.picture.Load()
	body := struct {
		// Now lets the page tell ages without trusting the browser's clock.
		Now     time.Time        `json:"now"`
		Fresh   bool             `json:"fresh"`
		Error   string           `json:"error,omitempty"`
		Actions bool             `json:"actions"`
		Sinks   []*status.Status `json:"sinks"`
	}{Now: time.Now().UTC(), Fresh: p.fresh(), Actions: s.Token != "", Sinks: append([]*status.Status{}, p.sinks...)}
	if p.failure != nil {
		body.Error = p.failure.Error()
	}
	reply(w, http.StatusOK, body)
}

// charts answers ?sink=NAME&table=ID&table=ID…, so that a page loads only those that it shows.
func (s *server) charts(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	all := s.picture.Load().charts
	asked := map[int64][]point{}
	for _, text := range query["table"] {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			refuse(w, http.StatusBadRequest, "table must be a table's id")
			return
		}
		if points := all[chartKey{query.Get("sink"), id}]; points != nil {
			asked[id] = points
		}
	}
	reply(w, http.StatusOK, asked)
}

// history answers ?table=ID with its latest changes, or with &before=VERSION with earlier ones.
func (s *server) history(w http.ResponseWriter, r *http.Request) {
	query, p := r.URL.Query(), s.picture.Load()
	id, err := strconv.ParseInt(query.Get("table"), 10, 64)
	var table *status.Table
	if err == nil && len(p.sinks) > 0 {
		table = tableOf(p.sinks[0], id)
	}
	if table == nil {
		refuse(w, http.StatusNotFound, "table must be the id of a table in /api/status")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), historyLimit)
	defer cancel()
	changes, err := p.sinks[0].History(ctx, id)
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, "the history could not be read from Kafka; try again: %v", err)
		return
	}
	if query.Has("before") {
		before, err := strconv.ParseInt(query.Get("before"), 10, 64)
		if err != nil {
			refuse(w, http.StatusBadRequest, "before must be a version")
			return
		}
		if i := slices.IndexFunc(changes, func(c status.Change) bool { return c.Version >= before }); i >= 0 {
			changes = changes[:i]
		}
	}
	earlier := max(0, len(changes)-shownChanges)
	reply(w, http.StatusOK, map[string]any{"earlier": earlier, "changes": changes[earlier:]})
}

func tableOf(s *status.Status, id int64) *status.Table {
	if i := slices.IndexFunc(s.Tables, func(t status.Table) bool { return t.ID == id }); i >= 0 {
		return &s.Tables[i]
	}
	return nil
}
