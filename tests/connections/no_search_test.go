package connections

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

// This package does not import search.

const searchImport = `import _ "github.com/understudy-db/understudy/server/search"`

type listeningT struct {
	*testing.T
	log *string
}

func (t listeningT) Logf(format string, args ...any) { *t.log += fmt.Sprintf(format, args...) }

func TestAProgramWithoutSearchIsToldWhatToImport(t *testing.T) {
	var testLog string
	file := filepath.Join(t.TempDir(), "log")
	t.Run("a test", func(t *testing.T) {
		s := server.Run(listeningT{t, &testLog}, server.Config("logfile", file), server.Config("loadmodule", "/usr/lib/redis/modules/redisearch.so"))
		for range 2 {
			if _, err := s.Do("ft.search", "i", "*"); err == nil || !strings.Contains(err.Error(), "unknown command") {
				t.Errorf("FT.SEARCH gave %v", err)
			}
		}
	})
	if text, _ := os.ReadFile(file); strings.Count(string(text), "understudy/server/search") != 2 || !strings.Contains(testLog, searchImport) {
		t.Errorf("the test's log is %q, and the server's %s", testLog, text)
	}
	if _, err := server.Start(server.Config("modules", "json", "search")); err == nil || !strings.Contains(err.Error(), searchImport) {
		t.Errorf("naming the module gave %v", err)
	}
}
