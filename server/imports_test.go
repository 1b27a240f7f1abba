package server_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportingLinksNeitherTestCodeNorSearch(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(list.Environ(), "CGO_ENABLED=0")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(out)) {
		if path == "testing" || strings.Contains(path, "go-redis") || strings.Contains(path, "/search") {
			t.Errorf("package server depends on %s", path)
		}
	}
}
