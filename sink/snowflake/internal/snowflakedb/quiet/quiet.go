// Package quiet turns off what Snowflake's driver would do unasked: probe cloud
// metadata addresses, and unpack and load a native library.
//
// The driver does the latter in its own init. Go initialises this package
// first, as long as it imports only os and its path sorts before the driver's.
package quiet

import "os"

func init() {
	for _, name := range []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "SF_DISABLE_MINICORE"} {
		if err := os.Setenv(name, "true"); err != nil {
			panic(err)
		}
	}
}
