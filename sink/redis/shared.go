package redis

import (
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/redis/internal/redisdb"
)

func (t *target) As(owner string) sink.Target {
	return &target{t.keys, t.client, redisdb.Escape(owner)}
}
