package testcontainers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// An identity is a certificate for 127.0.0.1 and its key, also as PEM text.
type identity struct {
	tls.Certificate
	cert, key string
}

// newIdentity returns one that the authority has signed, or without that, an authority.
func newIdentity(t *testing.T, name string, authority *identity) *identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	recordOK(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name, Organization: []string{"Shop"}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: authority == nil, BasicConstraintsValid: true,
	}
	parent, signer := template, any(key)
	if authority != nil {
		parent, signer = authority.Leaf, authority.PrivateKey
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	recordOK(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	recordOK(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	recordOK(t, err)
	return &identity{pair, string(certPEM), string(keyPEM)}
}

// serveTLS returns the URL of a server whose certificate the authority has signed.
func (authority *identity) serveTLS(t *testing.T, clients tls.ClientAuthType, handler http.HandlerFunc) string {
	s := httptest.NewUnstartedServer(handler)
	s.TLS = &tls.Config{
		Certificates: []tls.Certificate{newIdentity(t, "server", authority).Certificate},
		ClientAuth:   clients,
		ClientCAs:    x509.NewCertPool(),
	}
	s.TLS.ClientCAs.AddCert(authority.Leaf)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s.URL
}
