package settings

import (
	"os"
	"path/filepath"
	"testing"
)

func TestATokenFileIsReadForEachLogIn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	k := Kafka{OAuthToken: "first"}
	token, err := k.oauthTokens(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"first", "second"} {
		if err := os.WriteFile(path, []byte(want+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := token(t.Context()); got != want || err != nil {
			t.Errorf("the token is %q, with error %v; want %q", got, err, want)
		}
	}
}
