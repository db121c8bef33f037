package monitor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/status"
)

const (
	maxActionBytes = 64 << 10
	maxNameRunes   = 100
)

// authorized lets only the token's bearer through. No browser adds that header by itself, so no other site can act.
func (s *server) authorized(whyOff string, next http.HandlerFunc) http.HandlerFunc {
	want := sha256.Sum256([]byte("Bearer " + s.Token)) // hashes hide the length too
	return func(w http.ResponseWriter, r *http.Request) {
		switch got := sha256.Sum256([]byte(r.Header.Get("Authorization"))); {
		case s.Token == "":
			refuse(w, http.StatusForbidden, "%s", whyOff)
		case subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "that is not the token in REDOLINE_HTTP_TOKEN")
		default:
			next(w, r)
		}
	}
}

// An action is what a button asks for.
type action struct {
	Sink   string       `json:"sink"`
	Table  *int64       `json:"table"`
	Action event.Action `json:"action"`
	// Pause is the ID of the pause that the operator saw, so that a page that
	// is out of date cannot approve the statement after it.
	Pause string `json:"pause"`
	Name  string `json:"name"`
}

func (s *server) act(w http.ResponseWriter, r *http.Request) {
	var a action
	in := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxActionBytes))
	in.DisallowUnknownFields()
	if err := in.Decode(&a); err != nil {
		refuse(w, http.StatusBadRequest, "the body must be JSON with sink, table, action and pause: %v", err)
		return
	}
	if a.Table == nil || utf8.RuneCountInString(a.Name) > maxNameRunes {
		refuse(w, http.StatusBadRequest, "table must be a table's id, and name at most %d characters", maxNameRunes)
		return
	}
	control, err := a.control(s.picture.Load())
	if err != nil {
		refuse(w, http.StatusConflict, "%v", err)
		return
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	control.By = fmt.Sprintf("%s@%s (status page)", cmp.Or(strings.TrimSpace(a.Name), "operator"), host)
	if err := s.write(r.Context(), control); err != nil {
		refuse(w, http.StatusServiceUnavailable, "%v; look under Decisions before you try again", err)
		return
	}
	select {
	case s.acted <- struct{}{}:
	default:
	}
	reply(w, http.StatusAccepted, struct{}{})
}

// control returns the record that asks for the action, or why it does not fit the table's state.
func (a action) control(p *picture) (*event.Control, error) {
	i := slices.IndexFunc(p.sinks, func(s *status.Status) bool { return s.Sink == a.Sink })
	if i < 0 {
		return nil, fmt.Errorf("there is no sink %q", a.Sink)
	}
	t := tableOf(p.sinks[i], *a.Table)
	switch {
	case t == nil:
		return nil, fmt.Errorf("there is no table with the id %d", *a.Table)
	case a.Pause == "" && a.Action == event.ActionSnapshot && t.Stopped != "" && t.State != status.Dropped:
		return &event.Control{Order: &event.Order{Action: a.Action, Tables: []int64{t.ID}}}, nil
	case a.Pause == "" && a.Action == event.ActionPause && t.Pause == nil && t.State != status.Dropped:
	case t.Pause == nil:
		return nil, fmt.Errorf("%s is %s, and not paused", t.Name, t.State)
	case t.Pause.ID != a.Pause:
		return nil, fmt.Errorf("%s is at another pause by now; look at that one first", t.Name)
	case !slices.Contains(t.Pause.Actions, a.Action):
		return nil, fmt.Errorf("the pause of %s takes one of %v", t.Name, t.Pause.Actions)
	}
	return &event.Control{Sink: a.Sink, TableID: t.ID, Table: t.Name, Request: &event.Request{Action: a.Action, Pause: a.Pause}}, nil
}

func (s *server) write(ctx context.Context, c *event.Control) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_, err := s.Pipeline.Cluster().WriteControls(ctx, s.Pipeline.Prefix, *c)
	return err
}
