package packages

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestVersions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	for version, want := range map[string]string{
		"1.2.3":                             "1.2.3 1.2.3",
		"1.2.3-rc.1":                        "1.2.3-rc.1 1.2.3-rc.1",
		"1.2.3+dirty":                       "1.2.3-dirty 1.2.3.dev0+dirty",
		"1.2.3-nightly":                     "1.2.3-nightly 1.2.3.dev0+nightly",
		"devel":                             "0.0.0-devel 0.0.0.dev0+devel",
		"0.0.0-20270104225126-012345678901": "0.0.0-20270104225126-012345678901 0.0.0.dev20270104225126+012345678901",
		"1.2.4-0.20270104225126-77ad111abcde+dirty": "1.2.4-0.20270104225126-77ad111abcde-dirty 1.2.4.dev20270104225126+77ad111abcde-dirty",
	} {
		out, err := exec.Command("../../packaging/versions", version).Output()
		if got := strings.TrimSpace(string(out)); got != want {
			t.Errorf("%s gave %q (%v), want %q", version, got, err, want)
		}
	}
}
