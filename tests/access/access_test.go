// Package access tests users that come from files and settings, which transcripts cannot set up.
package access

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestUserLines(t *testing.T) {
	s := server.Run(t, server.Config("user", "default", "off"), server.Config("user", "app", "on", ">pw", "+get", "~a"))
	conn := wire.Dial(t, s.Addr())
	conn.Expect(t, "GET a", "(error) NOAUTH Authentication required.")
	conn.Expect(t, "AUTH app pw", "OK")
	conn.Expect(t, "GET a", "(nil)")
	conn.Expect(t, "GET b", "(error) NOPERM No permissions to access a key")
	if _, err := s.Do("SET", "b", 1); err != nil {
		t.Errorf("the Go API was refused: %v", err)
	}
}

func TestBadUsersStopTheStart(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bad.acl"), "user a on\nuser b +nope\n")
	for want, option := range map[string]server.Option{
		"'+nope'":    server.Config("user", "a", "+nope"),
		"bad.acl:2":  server.Config("aclfile", filepath.Join(dir, "bad.acl")),
		"absent.acl": server.Config("aclfile", filepath.Join(dir, "absent.acl")),
	} {
		s, err := server.Start(option)
		if err == nil {
			s.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestACLFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.acl")
	write(t, path, "user kept on nopass +@all ~*\r\nuser gone on nopass +@all\r\n")
	s := server.Run(t, server.Config("aclfile", path))
	admin, kept, gone := wire.Dial(t, s.Addr()), wire.Dial(t, s.Addr()), wire.Dial(t, s.Addr())
	kept.Must(t, "AUTH", "kept", "x")
	gone.Must(t, "AUTH", "gone", "x")

	write(t, path, "user kept on nopass +ping\n")
	admin.Expect(t, "ACL LOAD", "OK")
	kept.Expect(t, "GET a", "(error) NOPERM User kept has no permissions to run the 'get' command")
	if reply, err := gone.Do("PING"); err == nil {
		t.Errorf("a client of a removed user got %v", reply)
	}

	admin.Expect(t, "ACL SAVE", "OK")
	const want = "user default on nopass sanitize-payload ~* &* +@all\nuser kept on nopass sanitize-payload resetchannels -@all +ping\n"
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("saved %q (%v)", got, err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("saving widened the file's mode: %v (%v)", info, err)
	}
}
