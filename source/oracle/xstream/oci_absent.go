//go:build !xstream

package xstream

import "errors"

func loadLibrary(address) (attacher, error) {
	return nil, errors.New("this binary cannot load Oracle's client library; build one with: go build -tags xstream ./cmd/redoline")
}
