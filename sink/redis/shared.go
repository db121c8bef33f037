package redis

import (
	"github.com/redoline/redoline/internal/redisdb"
	"github.com/redoline/redoline/sink"
)

func (t *target) As(owner string) sink.Target {
	return &target{t.keys, t.client, redisdb.Escape(owner)}
}
