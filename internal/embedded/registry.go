package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
)

const maxRequestSize = 1 << 20 // as in srfake

// A registry is srfake with what that lacks: it stores every change before
// answering, and it checks compatibility.
type registry struct {
	url    string
	server *http.Server

	mu      sync.Mutex // held for a whole request, so that none sees an unsaved change
	store   *store
	pasts   map[string]*subjectPast
	journal *journal
	failed  error // why memory is ahead of the journal
}

func startRegistry(dir folder, log *slog.Logger) (*registry, error) {
	r := &registry{store: newStore(), pasts: map[string]*subjectPast{}}
	var err error
	r.journal, err = openJournal(dir.journal(), r.replay)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, r.journal.close())
	}

	mux := http.NewServeMux()
	mux.Handle("GET /", r.handler(r.forward))
	mux.Handle("POST /subjects/{subject}", r.handler(r.forward)) // a look-up
	mux.Handle("POST /subjects/{subject}/versions", r.handler(r.register))
	mux.Handle("POST /compatibility/subjects/{subject}/versions", r.handler(r.test))
	mux.Handle("POST /compatibility/subjects/{subject}/versions/{version}", r.handler(r.test))
	mux.Handle("PUT /", r.handler(r.alter))
	mux.Handle("DELETE /", r.handler(r.alter))

	r.url = "http://" + listener.Addr().String()
	r.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() {
		if err := r.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the embedded schema registry stopped; restart the process", "error", err)
		}
	}()
	return r, nil
}

func (r *registry) close() error {
	err := r.server.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(err, r.journal.close())
}

func (r *registry) handler(serve func(req *http.Request, body string) answer) http.HandlerFunc {
	locked := func(req *http.Request, body string) answer {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.failed != nil {
			return r.failure()
		}
		return serve(req, body)
	}
	return func(w http.ResponseWriter, req *http.Request) {
		var a answer
		if body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxRequestSize)); err != nil {
			a = refusal(http.StatusBadRequest, http.StatusBadRequest, err.Error())
		} else {
			a = locked(req, string(body))
		}
		w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
		w.WriteHeader(a.status)
		_, _ = w.Write(a.body) // A client that left needs no answer.
	}
}

func (r *registry) forward(req *http.Request, body string) answer {
	return r.store.ask(req.Method, req.URL.RequestURI(), body)
}

func (r *registry) alter(req *http.Request, body string) answer {
	a := r.forward(req, body)
	if !a.ok() {
		return a
	}
	if req.Method == http.MethodDelete {
		clear(r.pasts)
	}
	r.failed = r.journal.append(change{Method: req.Method, Target: req.URL.RequestURI(), Body: body, ID: a.schemaID()})
	if r.failed != nil {
		return r.failure()
	}
	return a
}

func (r *registry) failure() answer {
	return refusal(http.StatusInternalServerError, sr.ErrStoreError.Code,
		fmt.Sprintf("the embedded registry could not store a change: %v; free disk space and restart", r.failed))
}

func (r *registry) replay(c change) error {
	a := r.store.ask(c.Method, c.Target, c.Body)
	if !a.ok() || a.schemaID() != c.ID {
		return fmt.Errorf("%s %s is now answered with %s", c.Method, c.Target, bytes.TrimSpace(a.body))
	}
	return nil
}

func (r *registry) register(req *http.Request, body string) answer {
	subject := req.PathValue("subject")
	// As in Confluent's registry, a schema that the subject has is not judged again.
	if known := r.store.ask(http.MethodPost, "/subjects/"+url.PathEscape(subject), body); known.ok() {
		return known
	}
	conflict, refused := r.judge(subject, "", body)
	switch {
	case refused != nil:
		return *refused
	case conflict != "":
		return refusal(http.StatusConflict, http.StatusConflict, fmt.Sprintf(
			"Schema being registered is incompatible with an earlier schema for subject %q, details: %s", subject, conflict))
	}
	return r.alter(req, body)
}

func (r *registry) test(req *http.Request, body string) answer {
	conflict, refused := r.judge(req.PathValue("subject"), req.PathValue("version"), body)
	switch {
	case refused != nil:
		return *refused
	case conflict != "":
		return jsonAnswer(http.StatusOK, map[string]any{"is_compatible": false, "messages": []string{conflict}})
	}
	return jsonAnswer(http.StatusOK, map[string]any{"is_compatible": true})
}

// judge says how the schema in body conflicts with the given version, or, if
// there is none, with those that the subject's level covers. It returns an
// answer instead if the request itself is wrong.
func (r *registry) judge(subject, version, body string) (conflict string, refused *answer) {
	schema, err := parseSubmission(body)
	if err != nil {
		return "", new(refusal(http.StatusUnprocessableEntity, sr.ErrInvalidSchema.Code, "Invalid schema: "+err.Error()))
	}
	var config struct{ CompatibilityLevel level }
	if a := r.get("/config/"+url.PathEscape(subject)+"?defaultToGlobal=true", &config); !a.ok() {
		return "", &a
	}

	versions := []string{version}
	if version == "" {
		versions, refused = r.versionsToTry(subject, config.CompatibilityLevel, schema)
		if refused != nil {
			return "", refused
		}
	}
	for _, v := range versions {
		var earlier sr.SubjectSchema
		if a := r.get(versionsPath(subject)+"/"+url.PathEscape(v), &earlier); !a.ok() {
			return "", &a
		}
		if err := config.CompatibilityLevel.check(schema, earlier.Schema.Schema); err != nil {
			return fmt.Sprintf("version %d, under %s: %v", earlier.Version, config.CompatibilityLevel, err), nil
		}
	}
	return "", nil
}

func versionsPath(subject string) string { return "/subjects/" + url.PathEscape(subject) + "/versions" }

// versionsToTry returns those that show whether a schema may join a subject.
func (r *registry) versionsToTry(subject string, l level, schema avro.Schema) (versions []string, refused *answer) {
	var all []int
	if a := r.get(versionsPath(subject), &all); !a.ok() && a.status != http.StatusNotFound {
		return nil, &a
	}
	numbers := l.covers(all)
	if l == "BACKWARD_TRANSITIVE" && len(all) > 1 {
		past, refused := r.pastOf(subject, all)
		if refused != nil {
			return nil, refused
		}
		numbers = past.standIns(schema)
	}
	for _, n := range numbers {
		versions = append(versions, strconv.Itoa(n))
	}
	return versions, nil
}

// pastOf returns that of a subject with some versions. It reads only those that are new to it.
func (r *registry) pastOf(subject string, versions []int) (past *subjectPast, refused *answer) {
	if r.pasts[subject] == nil {
		r.pasts[subject] = &subjectPast{}
	}
	past = r.pasts[subject]
	for _, version := range versions[len(past.versions):] {
		var earlier sr.SubjectSchema
		if a := r.get(versionsPath(subject)+"/"+strconv.Itoa(version), &earlier); !a.ok() {
			return nil, &a
		}
		schema, err := parseSchema(earlier.Schema.Schema)
		if err != nil {
			return nil, new(refusal(http.StatusInternalServerError, sr.ErrStoreError.Code, err.Error()))
		}
		past.add(version, schema)
	}
	return past, nil
}

func (r *registry) get(target string, into any) answer {
	a := r.store.ask(http.MethodGet, target, "")
	if a.ok() {
		if err := json.Unmarshal(a.body, into); err != nil {
			return refusal(http.StatusInternalServerError, sr.ErrStoreError.Code, err.Error())
		}
	}
	return a
}
