package schemaregistry

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/retry"
)

// registryBehind returns a client whose requests of one method get an answer of their own.
func registryBehind(t *testing.T, o Options, method string, status int, body string) *Client {
	real, err := url.Parse(registryURL(t))
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(real)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == method {
			http.Error(w, body, status)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	o.URL, o.Prefix = front.URL, "p"
	r, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyAFaultOfTheSchemaIsARefusal(t *testing.T) {
	tests := []struct {
		status     int
		body, want string
	}{
		{409, `{"error_code":409,"message":"incompatible"}`, "refused"},
		{422, `{"error_code":42201,"message":"invalid"}`, "refused"},
		{422, `{"error_code":42209,"message":"too large"}`, "refused"},
		{422, `{"error_code":422,"message":"invalid"}`, "refused"},
		{413, `a proxy's limit`, "refused"},
		{422, `{"error_code":42205,"message":"Subject is in read-only mode"}`, "passing"},
		{422, `a proxy's page`, "passing"},
		{409, `{"message":"incompatible"}`, "refused"},
		{408, ``, "passing"},
		{429, `{"error_code":42901,"message":"slow down"}`, "passing"},
		{500, `{"error_code":50003,"message":"error while forwarding"}`, "passing"},
		{503, ``, "passing"},
		{403, `{"error_code":40301,"message":"denied"}`, "permanent"},
	}
	table := tableAfter(t, nil, "CREATE TABLE t (id NUMBER(9) PRIMARY KEY)")
	for _, tt := range tests {
		_, err := registryBehind(t, Options{}, http.MethodPost, tt.status, tt.body).Evolve(t.Context(), table, nil, nil)
		got := "passing"
		switch {
		case err == nil:
			got = "taken"
		case errors.Is(err, ErrSchemaRefused):
			got = "refused"
		case retry.IsPermanent(err):
			got = "permanent"
		}
		if got != tt.want {
			t.Errorf("%d %s is %s (%v), want %s", tt.status, tt.body, got, err, tt.want)
		}
	}
}

func TestWithoutTheRightToSetCompatibility(t *testing.T) {
	before := tableAfter(t, nil, "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v NUMBER(9))")
	after := tableAfter(t, before, "ALTER TABLE t MODIFY v VARCHAR2(9)")
	for _, keepNames := range []bool{false, true} {
		r := registryBehind(t, Options{KeepNames: keepNames}, http.MethodPut, 403, `{"error_code":40301,"message":"denied"}`)
		was, err := r.Evolve(t.Context(), before, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = r.Evolve(t.Context(), after, before, was)
		refused := errors.Is(err, ErrSchemaRefused) && strings.Contains(err.Error(), "have it set to NONE")
		if keepNames && !refused || !keepNames && err != nil {
			t.Errorf("a retype with KeepNames %v gave %v", keepNames, err)
		}
	}
}

func TestRightsAreThoseThatAreNotDenied(t *testing.T) {
	for denied, want := range map[string]Rights{
		"":              {Reads: true, Writes: true, Configures: true, Level: "BACKWARD", Mode: "READWRITE"},
		http.MethodPut:  {Reads: true, Writes: true, Level: "BACKWARD", Mode: "READWRITE"},
		http.MethodPost: {Reads: true, Configures: true, Level: "BACKWARD", Mode: "READWRITE"},
		http.MethodGet:  {Writes: true, Configures: true},
	} {
		r := registryBehind(t, Options{}, denied, 403, "")
		if got, err := r.Rights(t.Context()); err != nil || got != want {
			t.Errorf("with %q denied, Rights = %+v, %v; want %+v", denied, got, err, want)
		}
	}
}
