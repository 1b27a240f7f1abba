package acl

import (
	"bytes"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/spec"
)

func testUsers() *Users {
	commands := []Command{
		{Name: "get", Categories: spec.ACLRead, Keys: spec.KeyAt(1, spec.RO|spec.Access)},
		{Name: "set", Categories: spec.ACLWrite, Keys: spec.SetKeys()},
		{Name: "exists", Categories: spec.ACLRead, Keys: spec.KeyRange(1, -1, spec.RO)},
		{Name: "sort", Keys: spec.SortKeys()},
		{Name: "select", Categories: spec.ACLConnection},
		{Name: "auth", Flags: spec.NoAuth},
		{Name: "config"}, {Name: "config|get", Categories: spec.ACLAdmin}, {Name: "config|set", Categories: spec.ACLAdmin},
		{Name: "publish"}, {Name: "psubscribe"}, {Name: "ssubscribe", Keys: spec.KeyRange(1, -1, spec.NotKey)},
	}
	for i := range commands {
		commands[i].ID = i
	}
	return NewUsers(commands)
}

func mustSet(t *testing.T, us *Users, name, rules string) *User {
	t.Helper()
	u, err := us.Set(name, strings.Fields(rules))
	if err != nil {
		t.Fatalf("%s: %v", rules, err)
	}
	return u
}

func request(us *Users, line string) (*Command, [][]byte) {
	args := bytes.Fields([]byte(line))
	return us.find(string(args[0])), args
}

func TestCheck(t *testing.T) {
	for _, tt := range []struct{ rules, request, refused string }{
		{"", "get a", "command get"},
		{"", "auth x", ""},
		{"+@all ~* &* -get", "get a", "command get"},
		{"+@read ~a*", "exists ab b", "key b"},
		{"+@all %R~a", "set a 1", "key a"},
		{"+@all %W~a", "set a 1", ""},
		{"+@all %W~a", "exists a", ""},
		{"+@all %W~a %R~a*", "set a 1 get", "key a"},
		{"+config -config|set", "config|get x", ""},
		{"+config -config|set", "config|set x", "command config|set"},
		{"+config|get -config", "config|get x", "command config|get"},
		{"+select|0", "select 0", ""},
		{"+select|0", "select 1", "command select"},
		{"+select|0 -@connection", "select 0", "command select"},
		{"+@all &a*", "publish ab b", ""},
		{"+@all &a*", "psubscribe a* ab*", "channel ab*"},
		{"+@all &a", "ssubscribe a b", "channel b"},
		{"+get (~a)", "get a", "key a"},
		{"(+exists ~a) (+exists ~b)", "exists a b", "key b"},
		{"~a (+set ~b) (+get ~c)", "get c", ""},
	} {
		us := testUsers()
		cmd, args := request(us, tt.request)
		u, got := mustSet(t, us, "u", tt.rules), ""
		if v := u.Check(cmd, args); v.Reason != Allowed {
			got = v.Reason.String() + " " + v.Object(cmd, args)
		}
		if got != tt.refused {
			t.Errorf("%q under %q: refused %q, want %q", tt.request, tt.rules, got, tt.refused)
		}
		if n := testing.AllocsPerRun(5, func() { u.Check(cmd, args) }); n != 0 {
			t.Errorf("%q under %q: %v allocations", tt.request, tt.rules, n)
		}
	}
}

func TestSortPatternsNeedEveryKey(t *testing.T) {
	for rules, want := range map[string]bool{"+sort ~a": false, "+sort %R~*": true, "+sort ~a (+get ~*)": false, "(+sort ~*)": true} {
		us := testUsers()
		if got := mustSet(t, us, "u", rules).MayReadAnyKey(request(us, "sort a by x*")); got != want {
			t.Errorf("%q: got %v", rules, got)
		}
	}
}

func TestBadRuleChangesNothing(t *testing.T) {
	us := testUsers()
	u := mustSet(t, us, "u", "on >a %R~k &c +select|0 (+get)")
	before := u.String()
	for _, bad := range []string{"+nope", "(+get", "+select|a b", "#00", "('a)"} {
		if _, err := us.Set("u", []string{"<a", ">b", "%W~k", "&d", "+select|1", "+set", "(+set)", bad}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
		if u.String() != before || u.Check(request(us, "select 1")).Reason == Allowed {
			t.Fatalf("%q left %s", bad, u)
		}
	}
}

func TestAuthenticate(t *testing.T) {
	us := testUsers()
	u := mustSet(t, us, "u", "on >a >b <a")
	if us.Authenticate("u", []byte("b")) != u || us.Authenticate("u", []byte("a")) != nil || us.Authenticate("v", nil) != nil {
		t.Error("only the remaining password should work")
	}
	if mustSet(t, us, "u", "off nopass"); us.Authenticate("u", nil) != nil {
		t.Error("a user that is off got in")
	}
	if us.SetRequirePass("x"); us.Default().Open() || us.Authenticate(DefaultName, []byte("x")) == nil {
		t.Error("requirepass did not set the default user's password")
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	const clean = "# users\nuser a on >p +get\n\nuser b off\n"
	want := testUsers()
	if err := want.Load("f", []byte(clean)); err != nil || want.Get("b") == nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":     strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":    "\ufeff" + clean,
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"case":   strings.NewReplacer("on", "ON", "get", "GET").Replace(clean),
	} {
		us := testUsers()
		if err := us.Load("f", []byte(text)); err != nil || !bytes.Equal(us.File(), want.File()) {
			t.Errorf("%s gave %s (%v)", name, us.File(), err)
		}
	}
}

func TestFile(t *testing.T) {
	us := testUsers()
	kept, dropped := mustSet(t, us, "a", "on"), mustSet(t, us, "gone", "on +@all")
	if err := us.Load("f", []byte("\ufeff# users\r\n\r\n  user a on  >p %R~k &c +config -config|set (+get ~x)\r\n")); err != nil {
		t.Fatal(err)
	}
	if us.Get("a") != kept || !dropped.Deleted() || !us.Default().Unrestricted() {
		t.Errorf("after loading: %v", us.All())
	}
	saved := us.File()
	if err := us.Load("f", saved); err != nil || !bytes.Equal(us.File(), saved) {
		t.Errorf("%s became %s (%v)", saved, us.File(), err)
	}
	err := us.Load("f", []byte("user b on\nuser c +foo bar baz\nuser b\nfoo\n"))
	const want = "f:2: Error in applying operation '+foo': Unknown command or category name in ACL. f:2: Syntax error. " +
		"WARNING: Duplicate user 'b' found on line 3. f:4 should start with user keyword followed by the username. " +
		"WARNING: ACL errors detected, no change to the previously active ACL rules was performed"
	if err == nil || err.Error() != want || !bytes.Equal(us.File(), saved) {
		t.Errorf("got %v, leaving %s", err, us.File())
	}
}

func TestLogJoinsRepeats(t *testing.T) {
	var l Log
	a, b := Refusal{Reason: BadKey, Object: "a"}, Refusal{Reason: BadKey, Object: "b"}
	l.Add(a, "first", 0, 2)
	l.Add(b, "", 1, 2)
	l.Add(a, "second", 2, 2)
	l.Add(b, "", 60_002, 2)
	got := l.Latest(10)
	if len(got) != 2 || got[0].ID != 2 || got[1] != (Entry{a, 0, 2, 0, 2, "second"}) || l.Denied[BadKey] != 4 {
		t.Errorf("got %+v", got)
	}
}
