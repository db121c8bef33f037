package kafka

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTwoLogInsWithAnIssuer(t *testing.T) {
	tests := []struct {
		name   string
		code   int
		answer string
		want   string
	}{
		{"a token is kept", 200, `{"access_token":"t#","expires_in":3600}`, "t1 t1"},
		{"a life in quotes", 200, `{"access_token":"t#","expires_in":"3600"}`, "t1 t1"},
		{"an expired token is renewed", 200, `{"access_token":"t#","expires_in":0}`, "t1 t2"},
		{"no life", 200, `{"access_token":"t#"}`, "t1 t1"},
		{"an echo with a 200", 200, `{"error":"hunter2"}`, "get an OAuth token: the issuer's answer has no access_token"},
		{"an echo as the life", 200, `{"expires_in":"hunter2"}`, "get an OAuth token: the issuer's answer has no access_token"},
		{"an echo beside a refusal", 400, `{"error":"invalid_client","error_description":"hunter2"}`,
			"get an OAuth token: the issuer answered 400, invalid_client"},
		{"no token", 200, `<html>hunter2`, "get an OAuth token: the issuer's answer has no access_token"},
		{"a refusal", 400, `{"error":"invalid_scope"}`, "get an OAuth token: the issuer answered 400, invalid_scope"},
		{"an echo", 401, `{"error":"hunter2"}`, "get an OAuth token: the issuer answered 401 Unauthorized"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			asked := 0
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				asked++
				w.WriteHeader(tt.code)
				fmt.Fprint(w, strings.ReplaceAll(tt.answer, "#", fmt.Sprint(asked)))
			}))
			defer server.Close()
			issuer := TokenIssuer{URL: server.URL, ClientID: "id", Secret: "hunter2"}
			first, err1 := issuer.Token(t.Context())
			second, err2 := issuer.Token(t.Context())
			got := first + " " + second
			if err := cmp.Or(err1, err2); err != nil {
				got = err.Error()
			}
			if got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAFailedRequestDoesNotQuoteTheIssuersURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	issuer := TokenIssuer{URL: server.URL + "/token?key=hunter2", ClientID: "id", Secret: "hunter2"}
	_, err := issuer.Token(t.Context())
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got the error %v, want one without the secret", err)
	}
}
