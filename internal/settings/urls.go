package settings

import (
	"github.com/redoline/redoline/internal/address"
	"github.com/redoline/redoline/internal/usage"
)

// CheckURL refuses a URL whose password would not be read as one. Call it before anything can quote the URL.
func CheckURL(setting, url string) error {
	if err := address.Check(url); err != nil {
		return usage.Errorf("%s: %w", setting, err)
	}
	return nil
}

func (k *Kafka) checkURLs() error {
	if err := CheckURL("REDOLINE_REGISTRY_URL", k.RegistryURL); err != nil {
		return err
	}
	return CheckURL("REDOLINE_KAFKA_OAUTH_URL", k.OAuthURL)
}
