package embedded

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// A store is srfake with an index of each subject's schemas. Without one, each
// look-up and registration parses all of the subject's versions.
type store struct {
	fake http.Handler
	// versions holds each subject's by their schemas. It is nil after a change that it cannot follow, such as a delete.
	versions map[string]map[digest]int
}

type digest [sha256.Size]byte

func newStore() *store {
	return &store{fake: srfake.NewRegistry().Handler(), versions: map[string]map[digest]int{}}
}

// ask serves a request from memory.
func (s *store) ask(method, target, body string) answer {
	submitted, indexed := readSubmission(method, target, body)
	switch {
	case indexed && s.versions != nil && submitted.registers:
		return s.register(submitted, target)
	case indexed && s.versions[submitted.subject] != nil:
		return s.lookUp(submitted)
	}
	a := s.askFake(method, target, body)
	mayChangeVersions := method == http.MethodDelete || method == http.MethodPost && strings.Contains(target, "/versions")
	if a.ok() && mayChangeVersions {
		s.versions = nil
	}
	return a
}

func (s *store) lookUp(submitted submission) answer {
	version, known := s.versions[submitted.subject][submitted.digest]
	if !known {
		return refusal(http.StatusNotFound, sr.ErrSchemaNotFound.Code, "Schema not found")
	}
	return s.askFake(http.MethodGet, fmt.Sprintf("/subjects/%s/versions/%d", url.PathEscape(submitted.subject), version), "")
}

func (s *store) register(submitted submission, target string) answer {
	known := s.versions[submitted.subject]
	if known[submitted.digest] != 0 {
		return s.lookUp(submitted)
	}
	version := len(known) + 1
	submitted.fields["version"] = json.RawMessage(strconv.Itoa(version)) // which spares srfake its search
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(submitted.fields); err != nil {
		return refusal(http.StatusInternalServerError, sr.ErrStoreError.Code, err.Error())
	}
	a := s.askFake(http.MethodPost, target, body.String())
	if !a.ok() {
		return a
	}
	if known == nil {
		s.versions[submitted.subject] = map[digest]int{}
	}
	s.versions[submitted.subject][submitted.digest] = version
	return a
}

func (s *store) askFake(method, target, body string) answer {
	req, err := http.NewRequest(method, target, strings.NewReader(body))
	if err != nil {
		return refusal(http.StatusBadRequest, http.StatusBadRequest, err.Error())
	}
	w := httptest.NewRecorder()
	s.fake.ServeHTTP(w, req)
	return answer{w.Code, w.Body.Bytes()}
}

// A submission is a request to look up or register a schema.
type submission struct {
	subject   string
	registers bool
	fields    map[string]json.RawMessage
	// digest is the same for schemas that differ only in the layout of their JSON.
	digest digest
}

// readSubmission reports false for any other request, and for one with more than a plain subject and an Avro schema.
func readSubmission(method, target, body string) (s submission, plain bool) {
	path, isSubject := strings.CutPrefix(target, "/subjects/")
	if method != http.MethodPost || !isSubject {
		return s, false
	}
	path, s.registers = strings.CutSuffix(path, "/versions")
	subject, err := url.PathUnescape(path)
	if err != nil || strings.ContainsAny(subject, ":/?") {
		return s, false
	}
	s.subject = subject

	var schema sr.Schema
	if json.Unmarshal([]byte(body), &schema) != nil || json.Unmarshal([]byte(body), &s.fields) != nil {
		return s, false
	}
	if schema.Type != sr.TypeAvro || len(schema.References) > 0 || s.fields["id"] != nil || s.fields["version"] != nil {
		return s, false
	}
	var tree any
	if json.Unmarshal([]byte(schema.Schema), &tree) != nil {
		return s, false
	}
	normal, err := json.Marshal(tree)
	s.digest = sha256.Sum256(normal)
	return s, err == nil
}
