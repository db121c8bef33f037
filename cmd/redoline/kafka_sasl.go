package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/redoline/redoline/internal/kafka"
)

var (
	oneWord        = regexp.MustCompile(`^[!-~]*$`)
	oauthExtension = regexp.MustCompile(`^\s*([A-Za-z]+)=([!-~]+)\s*$`)
)

func (s *settings) checkSASL() (err error) {
	var mechanism sasl.Mechanism
	switch user, password := s.KafkaUser, s.KafkaPassword; {
	case s.KafkaSASL == "oauthbearer":
		mechanism, err = s.oauthBearer()
		if err != nil {
			return err
		}
	case s.OAuthToken+s.OAuthURL+s.OAuthCA+s.OAuthScope+s.OAuthExtensions != "":
		return usagef("REDOLINE_KAFKA_OAUTH_TOKEN, REDOLINE_KAFKA_OAUTH_URL and their kin need REDOLINE_KAFKA_SASL=oauthbearer")
	case s.KafkaSASL == "" && user+password != "":
		return usagef("REDOLINE_KAFKA_USER and REDOLINE_KAFKA_PASSWORD need REDOLINE_KAFKA_SASL, such as scram-sha-512")
	case s.KafkaSASL == "":
		return nil
	case user == "" || password == "":
		return usagef("REDOLINE_KAFKA_SASL=%s needs REDOLINE_KAFKA_USER and REDOLINE_KAFKA_PASSWORD", s.KafkaSASL)
	default:
		s.principal, mechanism = "User:"+user, map[string]sasl.Mechanism{
			"plain":         plain.Auth{User: user, Pass: password}.AsMechanism(),
			"scram-sha-256": scram.Auth{User: user, Pass: password}.AsSha256Mechanism(),
			"scram-sha-512": scram.Auth{User: user, Pass: password}.AsSha512Mechanism(),
		}[s.KafkaSASL]
	}
	if !s.KafkaTLS && !strings.HasPrefix(s.KafkaSASL, "scram") {
		s.log.Warn("Kafka's password or token crosses the network unencrypted; set REDOLINE_KAFKA_TLS=true")
	}
	s.kafka.Client = append(s.kafka.Client, kgo.SASL(mechanism))
	return nil
}

func (s *settings) oauthBearer() (sasl.Mechanism, error) {
	extensions := map[string]string{}
	for item := range strings.FieldsFuncSeq(s.OAuthExtensions, func(r rune) bool { return r == ',' }) {
		m := oauthExtension.FindStringSubmatch(item)
		if m == nil {
			return nil, usagef("REDOLINE_KAFKA_OAUTH_EXTENSIONS must be a list such as logicalCluster=abc,identityPoolId=xyz")
		}
		extensions[m[1]] = m[2]
	}
	token, err := s.oauthTokens()
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		t, err := token(ctx)
		return oauth.Auth{Token: t, Extensions: extensions}, err
	}), err
}

// oauthTokens returns what gives the token for each log-in.
func (s *settings) oauthTokens() (func(context.Context) (string, error), error) {
	if (s.OAuthToken == "") == (s.OAuthURL == "") {
		return nil, usagef("REDOLINE_KAFKA_SASL=oauthbearer needs just one of REDOLINE_KAFKA_OAUTH_TOKEN and REDOLINE_KAFKA_OAUTH_URL")
	}
	if !oneWord.MatchString(s.OAuthToken) {
		return nil, usagef("REDOLINE_KAFKA_OAUTH_TOKEN must be the token alone, in ASCII without spaces")
	}
	if path := s.oauthTokenFile; path != "" { // whatever wrote the file may renew it
		return func(context.Context) (string, error) {
			text, err := os.ReadFile(path)
			if err != nil {
				return "", fmt.Errorf("read REDOLINE_KAFKA_OAUTH_TOKEN_FILE: %w", err)
			}
			return strings.TrimSpace(string(text)), nil
		}, nil
	}
	if s.OAuthToken != "" {
		return func(context.Context) (string, error) { return s.OAuthToken, nil }, nil
	}
	if u, err := url.Parse(s.OAuthURL); err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, usagef("REDOLINE_KAFKA_OAUTH_URL must be the issuer's token endpoint, of the form https://host/path")
	}
	if s.KafkaUser == "" || s.KafkaPassword == "" {
		return nil, usagef("REDOLINE_KAFKA_OAUTH_URL needs the client's id in REDOLINE_KAFKA_USER, and its secret in REDOLINE_KAFKA_PASSWORD")
	}
	config, err := tlsConfig("REDOLINE_KAFKA_OAUTH_TLS", s.OAuthCA, "", "")
	issuer := &kafka.TokenIssuer{URL: s.OAuthURL, ClientID: s.KafkaUser, Secret: s.KafkaPassword, Scope: s.OAuthScope, TLS: config}
	return issuer.Token, err
}
