package address

import "testing"

func TestAURLThatIsPlainPasses(t *testing.T) {
	for _, url := range []string{
		"postgres://user:p%40ss@host:5432/shop",
		"postgres://user:p#s?s@host/shop",
		"postgres://host/shop?user=me@example.com&password=p@ss",
		"postgres://user:pass@one:5432,two:5432/shop?sslrootcert=/home/me@example.com/ca.pem",
		"postgres://user:pass@host?application_name=me@home",
		"oracle://user:p@ss@host:1521/service",
		"https://user:p@ss@host",
		"sqlite:me@home.db",
	} {
		if err := Check(url); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAPasswordThatWouldBeQuotedIsRefused(t *testing.T) {
	urls := []string{"postgres://user:p@secret@host/shop", "postgresql://user:p@secret#x@host", "postgres://host:5432?password=p@secret"}
	for _, scheme := range []string{"postgres", "mysql", "oracle", "db2", "redis", "kafka", "https"} {
		for _, password := range []string{"p@secret/x", "p@secret?x", "p@secret#x", "p@secret?x=y", "123/secret", "p@secret/x?y"} {
			urls = append(urls, scheme+"://user:"+password+"@host:1234/name")
		}
	}
	for _, url := range urls {
		if Check(url) == nil {
			t.Errorf("%s passes", url)
		}
	}
}
