package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is the tag or the commit that Go stamped into the binary.
func version() string {
	stamped := "(devel)"
	if build, known := debug.ReadBuildInfo(); known && build.Main.Version != "" {
		stamped = build.Main.Version
	}
	return fmt.Sprintf("cutover %s %s/%s", stamped, runtime.GOOS, runtime.GOARCH)
}
