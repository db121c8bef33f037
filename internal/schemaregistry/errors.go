package schemaregistry

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/redoline/redoline/internal/retry"
)

// ErrSchemaRefused means that the registry is working, but will never take that
// schema as things stand. The error that wraps it has the remedy.
var ErrSchemaRefused = errors.New("the schema registry refused the schema")

// isRefusalOfSchema reports whether the schema itself is at fault. Any other
// answer may pass, such as the 422 of a registry that is read-only for a while.
func isRefusalOfSchema(err error) bool {
	switch status(err) {
	case http.StatusConflict, http.StatusRequestEntityTooLarge: // Apicurio gives a conflict no code
		return true
	case http.StatusUnprocessableEntity:
		const apicurioInvalid = http.StatusUnprocessableEntity
		invalid := []int{apicurioInvalid, sr.ErrInvalidSchema.Code, sr.ErrInvalidSubject.Code, sr.ErrSchemaTooLarge.Code}
		return slices.Contains(invalid, errorCode(err))
	}
	return false
}

func isDenied(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusForbidden
}

// isWithheld reports whether a request is not open to this user, or to anyone.
func isWithheld(err error) bool {
	return isDenied(err) || slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, status(err))
}

// explain adds the remedy to a failure, and marks one that waiting will not cure.
// It leaves out an answer that is not the registry's own, as a proxy may quote our credentials.
func explain(err error) error {
	response, _ := errors.AsType[*sr.ResponseError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch code := status(err); {
	case isDenied(err):
		return retry.Permanent(fmt.Errorf("it answered %d %s; "+
			"check the user and password (REDOLINE_REGISTRY_PASSWORD, or in the URL) or REDOLINE_REGISTRY_TOKEN, "+
			"and the right to read and write the prefix's subjects", code, http.StatusText(code)))
	case response != nil && response.ErrorCode == 0:
		return fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return retry.Permanent(fmt.Errorf("%w; "+
			"REDOLINE_REGISTRY_TLS_CA_FILE must hold the authority that signed the registry's certificate, "+
			"and that must name its host", err))
	case network != nil && network.Op == "remote error": // a TLS alert
		return fmt.Errorf("%w; the registry may want a certificate that it trusts in REDOLINE_REGISTRY_TLS_CERT_FILE", err)
	}
	return err
}

// status returns the HTTP status of the registry's refusal, or 0.
func status(err error) int {
	if response, ok := errors.AsType[*sr.ResponseError](err); ok {
		return response.StatusCode
	}
	return 0
}

// errorCode returns the registry's own code for a refusal, or 0 if the answer is not the registry's.
func errorCode(err error) int {
	if response, ok := errors.AsType[*sr.ResponseError](err); ok {
		return response.ErrorCode
	}
	return 0
}
