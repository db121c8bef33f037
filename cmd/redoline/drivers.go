package main

// Each target registers the schemes of its URLs.
import (
	_ "github.com/redoline/redoline/sink/file"
	_ "github.com/redoline/redoline/sink/kafka"
	_ "github.com/redoline/redoline/sink/mysql"
	_ "github.com/redoline/redoline/sink/oracle"
	_ "github.com/redoline/redoline/sink/postgres"
	_ "github.com/redoline/redoline/sink/redis"
	_ "github.com/redoline/redoline/sink/sequoiadb"
	_ "github.com/redoline/redoline/sink/snowflake"
	_ "github.com/redoline/redoline/sink/sqlite"
)
