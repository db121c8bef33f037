// Package schemaregistry evolves the tables' Avro schemas in a Confluent-compatible schema registry.
package schemaregistry

import "github.com/redoline/redoline/event"

// These move here from package event as soon as its callers use these names.
type (
	Client  = event.Registry
	Options = event.RegistryOptions
	Access  = event.RegistryAccess
	Rights  = event.RegistryRights
)

// So do these.
var (
	New              = event.NewRegistry
	NewDry           = event.NewDryRegistry
	ErrChanged       = event.ErrRegistryChanged
	ErrSchemaRefused = event.ErrSchemaRefused
)
