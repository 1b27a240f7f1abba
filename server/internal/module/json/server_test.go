package json_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

// do gives a command's reply or its error as text.
func do(s *server.Server, args ...any) string {
	reply, err := s.Do(args...)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

// Redis's own log loses each of these changes.
func TestTheLogHasEveryChange(t *testing.T) {
	dir := t.TempDir()
	files := server.Args("--dir", dir, "--appendonly", "yes", "--appendfsync", "no")
	s := server.Run(t, files)
	do(s, "JSON.SET", "k", "$", `{"n":[1,9223372036854775807,"x"],"FORMAT":["a","b"]}`)
	do(s, "EXPIRE", "k", 1000)
	if got := do(s, "JSON.NUMINCRBY", "k", "$.n[*]", 1); got != "ERR numeric overflow" {
		t.Fatal(got)
	}
	do(s, "EVAL", "redis.setresp(3) return redis.call('JSON.ARRPOP', 'k', 'FORMAT', 'STRINGS', 'FORMAT', 0)", 0)
	deadline := do(s, "PEXPIRETIME", "k")
	s.Close()
	log, err := os.ReadFile(filepath.Join(dir, "appendonlydir", "appendonly.aof.1.incr.aof"))
	if err != nil || strings.Contains(string(log), "NUMINCRBY") || strings.Contains(string(log), "STRINGS") {
		t.Errorf("the log has a command that Redis would refuse: %v\n%s", err, log)
	}
	s = server.Run(t, files)
	if got := do(s, "JSON.GET", "k"); got != `{"n":[2,9223372036854775807,"x"],"FORMAT":["b"]}` || do(s, "PEXPIRETIME", "k") != deadline {
		t.Errorf("the log gives %s", got)
	}
}

// Redis crashes at each of these.
func TestAnArrayOfNumbersTakesAnyValue(t *testing.T) {
	s := server.Run(t)
	do(s, "JSON.SET", "k", "$", `{"a":[1],"b":[1],"c":[-2]}`)
	do(s, "JSON.SET", "k", "$.a[0]", `"x"`)
	do(s, "JSON.ARRPOP", "k", "$.b")
	do(s, "JSON.ARRAPPEND", "k", "$.b", "{}")
	if got := do(s, "JSON.NUMPOWBY", "k", "$.c[0]", "0.5") + do(s, "JSON.GET", "k"); got != `ERR result is not a number{"a":["x"],"b":[{}],"c":[-2]}` {
		t.Error(got)
	}
}

func TestARepeatedMatchCannotMultiplyWorkWithoutLimit(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "64mb"))
	document := `[[` + strings.Repeat("1,", 200_000) + `1],""]`
	do(s, "JSON.SET", "k", "$", document)
	arrays, texts := "$["+strings.Repeat("0,", 10_000)+"0]", "$["+strings.Repeat("1,", 10_000)+"1]"
	long := `"` + strings.Repeat("s", 100_000) + `"`
	for want, commands := range map[string][][]any{
		"ERR the path takes too many steps": {{"JSON.ARRINDEX", "k", arrays, 2}, {"JSON.DEBUG", "MEMORY", "k", arrays}},
		"ERR reply is larger":               {{"JSON.GET", "k", "INDENT", long}, {"JSON.MGET", "k", arrays}},
		"OOM ": {
			{"JSON.SET", "k", "$[0][*]", long}, {"JSON.MSET", "k", "$[0][*]", long}, {"JSON.MERGE", "k", arrays, long},
			{"JSON.ARRAPPEND", "k", arrays, long}, {"JSON.STRAPPEND", "k", texts, long}, {"JSON.TYPE", "k", arrays + "[*]"},
		},
	} {
		for _, args := range commands {
			if got := do(s, args...); !strings.HasPrefix(got, want) {
				t.Errorf("%s gives %.80s", args[0], got)
			}
		}
	}
	if do(s, "JSON.GET", "k") != document {
		t.Error("the document has changed")
	}
}

// Each of these copies, and each of these texts, would fit alone.
func TestTheKeysOfOneCommandShareTheBudget(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "16mb"))
	document, long := "["+strings.Repeat(`"",`, 999)+`""]`, `"`+strings.Repeat("s", 4000)+`"`
	mset := []any{"JSON.MSET"}
	for key := range 10 {
		do(s, "JSON.SET", key, "$", document)
		mset = append(mset, key, "$[*]", long)
	}
	if got := do(s, mset...); !strings.HasPrefix(got, "OOM ") || do(s, "JSON.GET", 0) != document {
		t.Errorf("JSON.MSET gives %.80s", got)
	}
	do(s, "JSON.SET", "k", "$", long)
	if got := do(s, slices.Concat([]any{"JSON.MGET"}, slices.Repeat([]any{"k"}, 10_000), []any{"$"})...); !strings.HasPrefix(got, "ERR reply is larger") {
		t.Errorf("JSON.MGET gives %.80s", got)
	}
}

func TestCommonCommandsMakeNoGarbage(t *testing.T) {
	conn, err := server.Run(t).Dial(t.Context(), "tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	var batch []byte
	for command := range strings.Lines(`JSON.SET k $ {"a":{"b":"x\n"},"n":1,"on":true,"l":[{"p":1.5},{"p":200}]}
		JSON.GET k
		JSON.GET k $.l[?(@.p>100)].p $..b
		JSON.MGET k k $.a
		JSON.SET k $.a.b "y"
		JSON.MERGE k $.a {"c":1}
		JSON.NUMINCRBY k $.n 1
		JSON.TOGGLE k $.on
		JSON.STRAPPEND k $.a.b "z"
		JSON.ARRAPPEND k $.l {"p":3}
		JSON.ARRTRIM k $.l -2 -1
		JSON.ARRPOP k $.l
		JSON.ARRLEN k $.l
		JSON.DEL k $.a`) {
		words := strings.Fields(command)
		batch = fmt.Appendf(batch, "*%d\r\n", len(words))
		for _, word := range words {
			batch = fmt.Appendf(batch, "$%d\r\n%s\r\n", len(word), word)
		}
	}
	replies, n := make([]byte, 4096), 0
	allocations := testing.AllocsPerRun(100, func() {
		if _, err = conn.Write(batch); err == nil {
			n, err = conn.Read(replies)
		}
	})
	if got := string(replies[:n]); err != nil || allocations > 0 || strings.Contains(got, "\n-") || !strings.HasSuffix(got, "*1\r\n:1\r\n:1\r\n") {
		t.Errorf("%v allocations, and %v, for %q", allocations, err, got)
	}
}
