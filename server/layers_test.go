package server_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the product's packages from the bottom up. A package may import only those of lower layers,
// and those beside it under the same name, where "x/" stands for every package beneath x.
var layers = [][]string{
	{"internal/", "glob", "host", "logging", "nocopy", "spec"},
	{"number", "release"},
	{"resp"},
	{"config", "lua", "lua/"},
	{"datatypes", "datatypes/arena", "datatypes/internal/pagesize"},
	{"datatypes/table", "datatypes/sorted"},
	{"keyspace", "blocking"}, // so they know no type of value
	{"datatypes/"},
	{"persistence", "persistence/"},
	{"engine"},
	{"memory", "pubsub", "tracking"},
	{"clientinfo"},
	{"acl"},
	{"script", "storage", "transport"},
	{"replication", "inside"},
	{"cluster", "sentinel"},
	{"trace"},
	{"control"},
	{"trace/"},
	{"command/handler"},
	{"command/"},
	{"module/", "release/"},
	{"command"},
	{"server", "server/"},
	{"cmd/"},
}

// layerOf returns a package's layer and the first part of its name, or -1.
func layerOf(path string) (layer int, family string) {
	path = strings.TrimPrefix(path, "server/internal/")
	family, _, _ = strings.Cut(path, "/")
	for _, name := range []string{path, family + "/"} {
		if i := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) }); i >= 0 {
			return i, family
		}
	}
	return -1, family
}

func TestImportsGoDownwards(t *testing.T) {
	const module = "github.com/understudy-db/understudy/"
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"cmd/understudy").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		importer, ours := strings.CutPrefix(paths[0], module)
		if !ours {
			continue
		}
		layer, family := layerOf(importer)
		if layer < 0 {
			t.Errorf("%s is in no layer", importer)
			continue
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, module)
			if !ours {
				continue
			}
			inServer := strings.HasPrefix(imported, "server") && !strings.HasPrefix(importer, "server") && family != "cmd"
			if other, otherFamily := layerOf(imported); inServer || other > layer || other == layer && otherFamily != family {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}
