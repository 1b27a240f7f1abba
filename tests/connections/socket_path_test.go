package connections

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

func TestSocketPathThatIsTooLongSaysSo(t *testing.T) {
	_, err := server.Start(server.Config("unixsocket", filepath.Join(t.TempDir(), strings.Repeat("s", 108))))
	if err == nil || !strings.Contains(err.Error(), "bytes, and this system takes 10") {
		t.Errorf("got %v", err)
	}
}
