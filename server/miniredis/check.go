package miniredis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// T is the part of testing.TB that the Check methods need.
type T interface {
	Helper()
	Errorf(string, ...any)
}

// CheckGet fails the test unless the key holds this string.
func (m *Miniredis) CheckGet(t T, key, expected string) {
	t.Helper()
	got, err := m.Get(key)
	check(t, "string", key, []string{got}, []string{expected}, err)
}

// CheckList fails the test unless the key holds this list.
func (m *Miniredis) CheckList(t T, key string, expected ...string) {
	t.Helper()
	got, err := m.List(key)
	check(t, "list", key, got, expected, err)
}

// CheckSet fails the test unless the key holds a set of these members, in any order.
func (m *Miniredis) CheckSet(t T, key string, expected ...string) {
	t.Helper()
	got, err := m.Members(key)
	check(t, "set", key, got, slices.Sorted(slices.Values(expected)), err)
}

func check(t T, kind, key string, got, want []string, err error) {
	t.Helper()
	if err != nil {
		t.Errorf("%s %q: %v", kind, key, err)
	} else if !slices.Equal(got, want) {
		t.Errorf("%s %q: got %q, want %q", kind, key, got, want)
	}
}

// DumpMaxLineLen is the length past which [Miniredis.Dump] cuts a string short.
var DumpMaxLineLen = 60

// Dump lists the selected database, for people to read.
func (m *Miniredis) Dump() string {
	var text strings.Builder
	line := func(depth int, words ...string) {
		text.WriteString(strings.Repeat("   ", depth) + strings.Join(words, ": ") + "\n")
	}
	for _, k := range m.Keys() {
		line(0, "- "+k)
		var values []string
		switch name := m.Type(k); name {
		case "string":
			values = m.do("GET", k).words
		case "list":
			values, _ = m.List(k)
		case "set":
			values, _ = m.Members(k)
		case "hash":
			fields, _ := m.HKeys(k)
			for _, f := range fields {
				line(1, f, quote(m.HGet(k, f)))
			}
		case "zset":
			for pair := range slices.Chunk(m.do("ZRANGE", k, "0", "-1", "WITHSCORES").words, 2) {
				line(1, fmt.Sprintf("%f", parseFloat(pair[1])), quote(pair[0]))
			}
		case "stream":
			entries, _ := m.Stream(k)
			for _, entry := range entries {
				line(1, entry.ID)
				for pair := range slices.Chunk(entry.Values, 2) {
					line(2, quote(pair[0]), quote(pair[1]))
				}
			}
		default:
			line(1, "("+name+")")
		}
		for _, v := range values {
			line(1, quote(v))
		}
	}
	return text.String()
}

func quote(s string) string {
	if len(s) <= DumpMaxLineLen {
		return strconv.Quote(s)
	}
	tail := fmt.Sprintf("...(%d)", len(s))
	return strconv.Quote(s[:max(DumpMaxLineLen-len(tail), 0)]) + tail
}
