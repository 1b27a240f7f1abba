//go:build unix

package starting

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func TestStockFiles(t *testing.T) {
	process.RedisTool(t, "redis-server")
	files, _ := filepath.Glob(filepath.Join(process.Cache(), "peers", "debian", "etc", "*", "*.conf"))
	if len(files) < 2 {
		process.Missing(t, "Debian's files are not installed; tests/debian-configs installs them")
	}
	upstream, _ := filepath.Glob(filepath.Join(process.Cache(), "peers", "*", "etc", "redis.conf"))
	binary := process.Build(t)
	for _, file := range append(files, upstream...) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		// Its dir is the package's, which is not there or not ours.
		_, log := mustStart(t, binary, writeFile(t, regexp.MustCompile(`(?m)^dir .*`).ReplaceAllString(string(text), "")))
		if strings.Contains(log, "not supported") {
			t.Errorf("%s:\n%s", file, log)
		}
	}
}

func TestRewrittenFiles(t *testing.T) {
	all, binary := peers(t), process.Build(t)
	for name, peer := range all {
		t.Run(name, func(t *testing.T) {
			rule := "(~other:* +set)"
			if name == "redis-6.2" {
				rule = "+ping" // it has no selectors
			}
			for _, keep := range []string{"CONFIG REWRITE", "ACL SAVE"} {
				file := writeFile(t, "")
				if keep == "ACL SAVE" {
					file = writeFile(t, "aclfile "+writeFile(t, ""))
				}
				c, _ := mustStart(t, peer, file)
				c.Must(t, "ACL", "SETUSER", "ann", "on", ">secret", "~app:*", "+get", rule)
				c.Must(t, "CONFIG", "SET", "masterauth", "two words")
				c.Must(t, "CONFIG", "SET", "slowlog-max-len", "7")
				c.Must(t, "CONFIG", "REWRITE")
				c.Must(t, strings.Fields(keep)...)

				c, log := mustStart(t, binary, file)
				if strings.Contains(log, "not supported") {
					t.Error(log)
				}
				c.Expect(t, "CONFIG GET masterauth", `["masterauth", "two words"]`)
				c.Expect(t, "CONFIG GET slowlog-max-len", `["slowlog-max-len", "7"]`)
				c.Must(t, "AUTH", "ann", "secret")
				c.Must(t, "GET", "app:1")
				c.Expect(t, "GET else", "(error) NOPERM No permissions to access a key")
			}
		})
	}
}

func TestValkeysRulesForDatabases(t *testing.T) {
	binary := process.Build(t)
	for _, rules := range []string{"db=0,1", "resetdbs", "(db=1 +get)"} {
		line := "user ann on " + rules
		for _, text := range []string{line, "aclfile " + writeFile(t, line)} {
			if c, log := start(t, binary, writeFile(t, text)); c != nil || !strings.Contains(log, "rules for databases are not supported") {
				t.Errorf("%s: %s", text, log)
			}
		}
	}
	c, _ := mustStart(t, binary, writeFile(t, "user ann on nopass ALLDBS (alldbs ~a +get) (~b +get alldbs)"))
	c.Expect(t, "ACL DRYRUN ann GET a", "OK")
	c.Expect(t, "ACL DRYRUN ann GET b", "OK")
	c.Expect(t, "ACL SETUSER ann alldbs", "(error) ERR Error in ACL SETUSER modifier 'alldbs': Syntax error")
}
