package nocopy

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestViewsShareTheirBytes(t *testing.T) {
	b := []byte("abc")
	s := String(b)
	if s != "abc" || &Bytes(s)[0] != &b[0] || len(Bytes(s)) != 3 || StringAt(Address(s), 2) != "ab" || String(nil) != "" {
		t.Errorf("got %q, %q and %q", s, Bytes(s), StringAt(Address(s), 2))
	}
}

func TestNoOtherPackageCastsStrings(t *testing.T) {
	// Besides the functions, this finds the older ways, and an import under another name that would hide them.
	cast := regexp.MustCompile(`unsafe\.String(Data)?\(|\(\*(string|\[\]byte)\)\(unsafe\.Pointer|reflect\.(String|Slice)Header|[\w.]+ +"unsafe"\n`)
	module, own := os.DirFS("../../.."), 0
	err := fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		text, err := fs.ReadFile(module, name)
		for _, found := range cast.FindAllString(string(text), -1) {
			if path.Dir(name) == "server/internal/nocopy" {
				own++
			} else if !strings.HasPrefix(found, "import ") {
				t.Errorf("%s has %s; use package nocopy", name, found)
			}
		}
		return err
	})
	if err != nil || own == 0 {
		t.Errorf("found %d casts in this package: %v", own, err)
	}
}
