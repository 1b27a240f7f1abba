package process

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// moduleFiles gives the file of each module, by its name in our modules directive. Redis has vector sets built in.
var moduleFiles = map[string]string{"json": "rejson.so", "bloom": "redisbloom.so", "timeseries": "redistimeseries.so", "search": "redisearch.so", "vectorset": ""}

// LoadModules returns the flags that have real Redis load modules from the folder that REDIS_MODULES names.
// It skips the test if one is not there, even in CI, since no package that we can install has them.
func LoadModules(t testing.TB, names ...string) (flags []string) {
	t.Helper()
	for _, name := range names {
		file, known := moduleFiles[name]
		if !known {
			t.Fatalf("there is no module %q", name)
		} else if file == "" {
			continue
		}
		folder := os.Getenv("REDIS_MODULES")
		path, _ := filepath.Abs(filepath.Join(folder, file))
		if _, err := os.Stat(path); err != nil || folder == "" {
			t.Skipf("REDIS_MODULES does not name a folder that has %s", file)
		}
		flags = append(flags, "--loadmodule", path)
	}
	return flags
}

// WithModules returns the flags that give a program, be it Redis or ours, the named modules.
// Ours then has no others. The test is skipped as by LoadModules.
func WithModules(t testing.TB, binary string, names ...string) []string {
	t.Helper()
	if flags := LoadModules(t, names...); strings.HasSuffix(binary, "-server") {
		return flags
	}
	return []string{"--modules", cmp.Or(strings.Join(names, ","), "none")}
}
