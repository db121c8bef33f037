package schemaregistry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// Rights are what a registry does not deny a user on a prefix's subjects.
type Rights struct {
	Reads, Writes, Configures bool
	// Level and Mode are the registry's own, and empty if it does not tell.
	Level, Mode string
}

// Rights changes nothing. Its requests to write have a body that no registry
// takes, so the answer only shows whether the user has been let that far.
func (c *Client) Rights(ctx context.Context) (rights Rights, err error) {
	subject, noObject := url.PathEscape(c.ddlSubject()), []string{}
	read := c.rest.Do(ctx, http.MethodGet, "/subjects/"+subject+"/versions", nil, nil)
	write := c.rest.Do(ctx, http.MethodPost, "/subjects/"+subject+"/versions", noObject, nil)
	configure := c.rest.Do(ctx, http.MethodPut, "/config/"+subject, noObject, nil)
	for _, err := range []error{read, write, configure} {
		if err != nil && status(err) == 0 {
			return rights, fmt.Errorf("ask the schema registry for this user's rights: %w", explain(err))
		}
	}
	rights = Rights{Reads: !isDenied(read), Writes: !isWithheld(write), Configures: !isWithheld(configure)}
	if global := c.rest.Compatibility(ctx)[0]; global.Err == nil {
		rights.Level = global.Level.String()
	}
	if global := c.rest.Mode(ctx)[0]; global.Err == nil {
		rights.Mode = global.Mode.String()
	}
	return rights, nil
}
