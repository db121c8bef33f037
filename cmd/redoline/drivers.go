package main

// Each source and each target registers the schemes of its URLs. This is all that the command knows of them.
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

	_ "github.com/redoline/redoline/source/db2"
	_ "github.com/redoline/redoline/source/oracle"
	_ "github.com/redoline/redoline/source/postgres"
)
