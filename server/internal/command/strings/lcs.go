package strings

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/lcs"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var lcsCommands = engine.Family{Group: "string", ACL: spec.ACLString, Commands: []engine.Command{
	{Name: "lcs", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyRange(1, 2, spec.RO|spec.Access), Since: 7_00_00, Run: lcsCommand,
		Syntax:  "key1:key key2:key [LEN] [IDX] [MINMATCHLEN=min-match-len:int] [WITHMATCHLEN]",
		Summary: "Finds the longest subsequence that two strings share."},
}}

// LCS key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]
func lcsCommand(c *call) error {
	var first, second entry
	if errA, errB := findString(c, &first, c.Args.Key(), engine.ToRead), findString(c, &second, c.Args.Key(), engine.ToRead); errA != nil || errB != nil {
		return engine.Error("ERR The specified keys must contain string values")
	}
	var length, indexes, withLengths bool
	var shortest int
	for c.Args.More() {
		switch {
		case c.Args.Flag("LEN"):
			length = true
		case c.Args.Flag("IDX"):
			indexes = true
		case c.Args.Flag("WITHMATCHLEN"):
			withLengths = true
		case c.Args.Option("MINMATCHLEN", 1):
			shortest = c.Args.Int()
		default:
			return engine.ErrSyntax
		}
	}
	a, b := first.Bytes(), second.Bytes()
	switch {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case length && indexes:
		return engine.Error("ERR If you want both the length and indexes, please just use IDX.")
	case int64(len(a)+1) > c.Config.ProtoMaxBulkLen/4/int64(len(b)+1):
		return engine.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}
	runs, total := lcs.Runs(a, b), 0
	for _, run := range runs {
		total += run.Len
	}
	if length {
		return c.Reply.Int(total)
	}
	if !indexes {
		common := make([]byte, 0, total)
		for _, run := range slices.Backward(runs) {
			common = append(common, a[run.A:run.A+run.Len]...)
		}
		return c.Reply.Bulk(common)
	}
	runs = slices.DeleteFunc(runs, func(run lcs.Run) bool { return run.Len < shortest })
	c.Reply.Map(2)
	c.Reply.Text("matches")
	c.Reply.Array(len(runs))
	for _, run := range runs {
		replyCommonRun(c, run, withLengths)
	}
	c.Reply.Text("len")
	return c.Reply.Int(total)
}

func replyCommonRun(c *call, run lcs.Run, withLength bool) {
	if withLength {
		c.Reply.Array(3)
		defer c.Reply.Int(run.Len)
	} else {
		c.Reply.Array(2)
	}
	for _, start := range [...]int{run.A, run.B} {
		c.Reply.Array(2)
		c.Reply.Int(start)
		c.Reply.Int(start + run.Len - 1)
	}
}
