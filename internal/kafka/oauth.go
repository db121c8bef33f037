package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A TokenIssuer gets tokens by OAuth's client credentials grant (RFC 6749, section 4.4).
// It keeps each for half of its life, since a broker ends a session with its token.
type TokenIssuer struct {
	URL, ClientID, Secret, Scope string
	TLS                          *tls.Config

	mu    sync.Mutex
	token string
	stale time.Time
}

// An issuerError hides its cause, which would draw advice about the brokers.
type issuerError struct{ error }

// Token returns a token that has not expired.
func (i *TokenIssuer) Token(ctx context.Context) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Now().Before(i.stale) {
		return i.token, nil
	}
	grant := clientcredentials.Config{
		TokenURL:     i.URL,
		ClientID:     i.ClientID,
		ClientSecret: i.Secret,
		Scopes:       strings.Fields(i.Scope),
		AuthStyle:    oauth2.AuthStyleInHeader,
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: i.TLS, DisableKeepAlives: true}
	client := &http.Client{Timeout: 10 * time.Second, Transport: answersInJSON{transport}}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", issuerError{fmt.Errorf("get an OAuth token: %w", withoutSecrets(err))}
	}
	i.token = token.AccessToken
	i.stale = time.Now().Add(lifeOf(token) / 2)
	return i.token, nil
}

func lifeOf(token *oauth2.Token) time.Duration {
	if token.Extra("expires_in") == nil { // the issuer does not say
		return time.Minute
	}
	return min(max(0, time.Until(token.Expiry)), 24*time.Hour)
}

// refusals are all that is quoted of an issuer's answer, as the rest may hold our secret.
var refusals = []string{
	"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope",
}

// withoutSecrets replaces an error of package oauth2, which may quote the URL or the answer.
func withoutSecrets(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || refusal.Response.StatusCode == http.StatusOK {
		return errors.New("the issuer's answer has no access_token")
	}
	code := refusal.Response.StatusCode
	if slices.Contains(refusals, refusal.ErrorCode) {
		return fmt.Errorf("the issuer answered %d, %s", code, refusal.ErrorCode)
	}
	return fmt.Errorf("the issuer answered %d %s", code, http.StatusText(code))
}

// answersInJSON has every answer read as the JSON that the standard asks for.
// Package oauth2 would take one that is labelled text/plain for a form.
type answersInJSON struct{ http.RoundTripper }

func (t answersInJSON) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Header.Set("Content-Type", "application/json")
	}
	return response, err
}
