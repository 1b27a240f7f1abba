package server_test

import (
	"fmt"
	"testing"

	"github.com/understudy-db/understudy/server"
)

func TestDictionariesGoWhereKeysGo(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"), server.Config("dir", t.TempDir()))
	for _, step := range []struct {
		command []any
		want    string
	}{
		{[]any{"FT.DICTADD", "d", "b", "é", "a"}, "[a b é]"},
		{[]any{"TEST", "SNAPSHOT", "kept"}, "[a b é]"},
		{[]any{"FT.DICTDEL", "d", "a"}, "[b é]"},
		{[]any{"DEBUG", "RELOAD"}, "[b é]"},
		{[]any{"FT.DICTADD", "d", "c"}, "[b c é]"},
		{[]any{"TEST", "RESTORE", "kept"}, "[a b é]"},
		{[]any{"FLUSHALL"}, "[]"},
		{[]any{"TEST", "RESTORE", "kept"}, "[a b é]"},
		{[]any{"TEST", "RESET"}, "[]"},
	} {
		if _, err := s.Do(step.command...); err != nil {
			t.Fatalf("%v: %v", step.command, err)
		}
		if words, err := s.Do("FT.DICTDUMP", "d"); fmt.Sprint(words) != step.want {
			t.Fatalf("after %v the dictionary is %v, %v; want %s", step.command, words, err, step.want)
		}
	}
}
