package redisdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Commands are those that the target runs, itself or in its scripts.
var Commands = strings.Fields(
	"info select eval evalsha type rename unlink hget hgetall hset hdel zadd zrem zcard zscore zmscore zrangebylex")

// A Server is the fields of INFO. Unlike CONFIG, hosted servers allow that.
type Server map[string]string

// Inspect asks a server what it is like.
func Inspect(ctx context.Context, client *redis.Client) (Server, error) {
	text, err := client.Info(ctx).Result()
	if err != nil && strings.Contains(err.Error(), "not allowed in cluster mode") { // the SELECT of another database
		return Server{"cluster_enabled": "1"}, nil
	}
	s := Server{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			s[name] = value
		}
	}
	return s, err
}

// Unfit returns why the server cannot write rows and progress as one, or nil.
func (s Server) Unfit() error {
	major, _, _ := strings.Cut(s["redis_version"], ".")
	switch version, _ := strconv.Atoi(major); {
	case s["cluster_enabled"] == "1":
		return errors.New("it is a node of a Redis Cluster, where rows and progress cannot be written as one; " +
			"use a server without cluster mode")
	case cmp.Or(s["redis_mode"], s["server_mode"]) == "sentinel":
		return errors.New("it is a Sentinel; give the address of the primary")
	case version < 7:
		return fmt.Errorf("it is Redis %s, and Redoline needs 7.0 or later", s["redis_version"])
	}
	return nil
}

// Evicts returns why the server may delete keys that have no expiry, or nil.
func (s Server) Evicts() error {
	if policy := s["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys-") && s["maxmemory"] != "0" {
		return fmt.Errorf("its maxmemory-policy is %s, which deletes rows and progress unnoticed; set that to noeviction", policy)
	}
	return nil
}
