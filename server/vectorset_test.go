package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

// These are the ways in which vector sets differ from Redis's, so no transcript can hold them.

func vectorReply(s *server.Server, args ...any) string {
	reply, err := s.Do(args...)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

func TestAChangedVectorSurvivesARestart(t *testing.T) {
	options := []server.Option{server.Config("dir", t.TempDir()), server.Config("appendonly", "yes")}
	s := server.Run(t, options...)
	vectorReply(s, "VADD", "v", "VALUES", 2, 1, 0, "a")
	vectorReply(s, "VADD", "v", "VALUES", 2, 0, 2, "a", "SETATTR", "new")
	s.Close()
	s = server.Run(t, options...)
	if got := vectorReply(s, "VSIM", "v", "VALUES", 2, 0, 1, "WITHSCORES", "WITHATTRIBS"); got != "[a 1 new]" {
		t.Errorf("got %s", got)
	}
}

func TestAVectorSetsGraphFollowsTheSeed(t *testing.T) {
	dump := func(seed string) string {
		s, r := server.Run(t, server.Config("seed", seed)), rand.New(rand.NewPCG(1, 1))
		for i := range 300 {
			vectorReply(s, "VADD", "v", "VALUES", 3, r.IntN(99), r.IntN(99), r.IntN(99), i)
		}
		return vectorReply(s, "DUMP", "v")
	}
	if first := dump("1"); dump("1") != first || dump("2") == first {
		t.Error("it does not")
	}
}

func TestVectorSetsRefuseWhatIsTooLarge(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "256mb"))
	vectorReply(s, "VADD", "v", "VALUES", 1, 1, "a")
	for want, args := range map[string][]any{
		"OOM ":                      {"VADD", "p", "REDUCE", 65536, "FP32", strings.Repeat("abcd", 65536), "a"},
		"ERR the FILTER expression": {"VSIM", "v", "ELE", "a", "FILTER", strings.Repeat("(", 1000)},
		"ERR reply is larger":       {"VRANDMEMBER", "v", "-9223372036854775808"},
	} {
		if got := vectorReply(s, args...); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %.100s, want %s", args[0], got, want)
		}
	}
	if got := vectorReply(s, "KEYS", "*"); got != "[v]" {
		t.Errorf("the keys are %s", got)
	}
}
