package redis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/checks"
	"github.com/redoline/redoline/sink/redis/internal/redisdb"
)

func newCheck(url string) (sink.Check, error) {
	address, err := redisdb.Parse(url)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, area report.Area, tables []schema.Name) {
		client := address.Client()
		defer client.Close()
		soon, cancel := context.WithTimeout(ctx, report.Patience)
		defer cancel()
		server, err := redisdb.Inspect(soon, client)
		if err != nil {
			checks.Unreachable(area, err)
			return
		}
		switch err := server.Unfit(); {
		case err != nil:
			area.Add(report.Failed, "connection", err.Error())
			return
		case server["role"] != "master":
			area.Add(report.Failed, "connection", "it is a replica; give the address of the primary")
		default:
			area.Add(report.OK, "connection", "Redis "+server["redis_version"])
		}
		checkMemory(area, server)
		checkRights(ctx, area, client, address.Keys, tables)
	}, nil
}

func asAdministrator(command string) report.Statement {
	return report.Statement{Server: "On the target, in redis-cli as an administrator:", SQL: command, Shell: true}
}

func checkMemory(area report.Area, server redisdb.Server) {
	used, _ := strconv.ParseFloat(server["used_memory"], 64)
	limit, _ := strconv.ParseFloat(server["maxmemory"], 64)
	keep := []report.Statement{asAdministrator("CONFIG SET maxmemory-policy noeviction"), asAdministrator("CONFIG REWRITE")}
	switch err := server.Evicts(); {
	case err != nil:
		area.Add(report.Failed, "eviction", err.Error(), keep...)
	case strings.HasPrefix(server["maxmemory_policy"], "allkeys-"):
		area.Add(report.Warning, "eviction", "its maxmemory-policy is "+server["maxmemory_policy"]+
			", which will delete rows once it has a maxmemory", keep...)
	case limit > 0 && used > 0.9*limit:
		area.Add(report.Warning, "eviction", "it uses "+server["used_memory_human"]+" of "+server["maxmemory_human"]+
			", and the sink waits while it is full; raise maxmemory")
	default:
		area.Add(report.OK, "eviction", "it evicts no rows")
	}
	if server["aof_enabled"] == "1" {
		area.Add(report.OK, "persistence", "it has an append-only file")
	} else {
		area.Add(report.Warning, "persistence", "it has no append-only file, so a restart takes it back to its last dump, or empties it; "+
			"the sink then needs those rows from Kafka again, or a snapshot",
			asAdministrator("CONFIG SET appendonly yes"), asAdministrator("CONFIG REWRITE"))
	}
}

// denialsScript asks the server, which runs none of the commands. ARGV has the number of
// commands, those, and some keys. The reply is those of either that the user is denied.
const denialsScript = `#!lua flags=no-writes,allow-stale
local denied, own = {}, ARGV[ARGV[1] + 2]
local arguments = {
  info = {}, select = {'0'}, eval = {'', '0'}, evalsha = {'', '0'}, type = {own}, rename = {own, own}, unlink = {own},
  hget = {own, 'f'}, hgetall = {own}, zcard = {own}, zscore = {own, 'm'}, zrangebylex = {own, '-', '+'},
}
for i = 2, #ARGV do
  local call = {'rename', ARGV[i], ARGV[i]}
  if i <= ARGV[1] + 1 then
    call = {ARGV[i], unpack(arguments[ARGV[i]] or {own, '0', 'm'})}
  end
  if not redis.acl_check_cmd(unpack(call)) then
    denied[#denied + 1] = ARGV[i]
  end
end
return denied`

func checkRights(ctx context.Context, area report.Area, client *redis.Client, keys redisdb.Keys, tables []schema.Name) {
	starts := []string{keys.Own()}
	for _, t := range tables {
		starts = append(starts, keys.Table(t)+":")
	}
	args := []any{len(redisdb.Commands)}
	for _, arg := range slices.Concat(redisdb.Commands, starts) {
		args = append(args, arg)
	}
	user := cmp.Or(client.Options().Username, "default")
	denied, err := client.Eval(ctx, denialsScript, nil, args...).StringSlice()
	switch {
	case err == nil && len(denied) == 0:
		area.Add(report.OK, "rights", user+" may write the keys of "+report.Count(len(tables), "table")+", and Redoline's own")
		return
	case err != nil && !redis.HasErrorPrefix(err, "NOPERM"):
		area.Add(report.Failed, "rights", err.Error())
		return
	}
	// A denial does not say whether the command or the key is the cause, so the fix has both.
	fix := fmt.Sprintf("ACL SETUSER %q +%s", user, strings.Join(redisdb.Commands, " +"))
	for _, start := range starts {
		fix += fmt.Sprintf(" %q", "~"+aclPattern.Replace(start)+"*")
	}
	area.Add(report.Failed, "rights", user+" is denied "+cmp.Or(report.List(denied), "scripts"), asAdministrator(fix))
}

// aclPattern makes a key match itself. A pattern of an ACL cannot have a blank.
var aclPattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", "?")
