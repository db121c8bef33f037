package chain

import (
	"bytes"
	"encoding/json"
)

// This file makes the JSON merge patches of RFC 7386. The libraries for
// that parse the whole document for each patch, which is the cost that deltas avoid.

// members are those of a JSON object.
type members map[string]json.RawMessage

// mergePatch returns the patch that turns one JSON value into another, or nil if they are the same.
func mergePatch(was, is json.RawMessage) (json.RawMessage, error) {
	if bytes.Equal(was, is) {
		return nil, nil
	}
	if !isObject(was) || !isObject(is) {
		return is, nil
	}
	patch, err := changedMembers(was, is)
	if err != nil || len(patch) == 0 {
		return nil, err
	}
	return json.Marshal(patch)
}

func isObject(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("{")) }

// changedMembers returns those of the patch between two objects.
func changedMembers(was, is json.RawMessage) (members, error) {
	var before, after members
	if err := json.Unmarshal(was, &before); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(is, &after); err != nil {
		return nil, err
	}
	patch := members{}
	for name := range before {
		if after[name] == nil {
			patch[name] = json.RawMessage("null")
		}
	}
	for name, value := range after {
		change, err := mergePatch(before[name], value)
		if err != nil {
			return nil, err
		}
		if change != nil {
			patch[name] = change
		}
	}
	return patch, nil
}
