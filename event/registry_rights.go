package event

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// RegistryRights are what a registry does not deny a user on a prefix's subjects.
type RegistryRights struct {
	Reads, Writes, Configures bool
	// Level and Mode are the registry's own, and empty if it does not tell.
	Level, Mode string
}

// Rights changes nothing. Its requests to write have a body that no registry
// takes, so the answer only shows whether the user has been let that far.
func (r *Registry) Rights(ctx context.Context) (rights RegistryRights, err error) {
	subject, noObject := url.PathEscape(r.ddlSubject()), []string{}
	read := r.client.Do(ctx, http.MethodGet, "/subjects/"+subject+"/versions", nil, nil)
	write := r.client.Do(ctx, http.MethodPost, "/subjects/"+subject+"/versions", noObject, nil)
	configure := r.client.Do(ctx, http.MethodPut, "/config/"+subject, noObject, nil)
	for _, err := range []error{read, write, configure} {
		if err != nil && status(err) == 0 {
			return rights, fmt.Errorf("ask the schema registry for this user's rights: %w", explain(err))
		}
	}
	rights = RegistryRights{Reads: !isDenied(read), Writes: !isWithheld(write), Configures: !isWithheld(configure)}
	if global := r.client.Compatibility(ctx)[0]; global.Err == nil {
		rights.Level = global.Level.String()
	}
	if global := r.client.Mode(ctx)[0]; global.Err == nil {
		rights.Mode = global.Mode.String()
	}
	return rights, nil
}
