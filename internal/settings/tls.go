package settings

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"strings"

	"github.com/redoline/redoline/internal/usage"
)

// tlsConfig reads the PEM text of the settings that begin with name. Without a CA, it trusts the system's.
func tlsConfig(name, ca, cert, key string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, usage.Errorf("%s_CA holds no certificate; give it PEM text, or give %[1]s_CA_FILE the path of a PEM file", name)
		}
	}
	switch {
	case cert == "" && key == "":
		return config, nil
	case cert == "" || key == "":
		return nil, usage.Errorf("%s_CERT and %[1]s_KEY go together; set both, or neither", name)
	case strings.Contains(key, "ENCRYPTED"):
		return nil, usage.Errorf("%s_KEY is encrypted; openssl pkey -in FILE prints it without its passphrase", name)
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, usage.Errorf("%s_CERT and %[1]s_KEY must be a certificate and its key, as PEM text or in their _FILE forms: %w",
			name, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// subject spells a certificate's subject as a broker does. Subject.String would put its parts in an order of its own.
func subject(c *x509.Certificate) string {
	var parts pkix.RDNSequence
	if _, err := asn1.Unmarshal(c.RawSubject, &parts); err != nil {
		return c.Subject.String()
	}
	return parts.String()
}
