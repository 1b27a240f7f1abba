package spec

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestKeysOfRequests(t *testing.T) {
	geo := KeyAt(1, RO).And(KeyAfter("STORE", 6, OW)).And(KeyAfter("STOREDIST", 6, OW))
	store := KeyAt(1, OW).And(KeyCount(2, RO))
	for _, tt := range []struct {
		keys          Keys
		request, want string
	}{
		{nil, "ping a", ""},
		{KeyRange(1, -2, RW), "blpop a b 0", "a:RW b:RW"},
		{KeyRange(1, 2, RO), "lcs a b len", "a:RO b:RO"},
		{KeyPairs(1, OW), "mset a 1 b", "a:OW b:OW"},
		{KeyCountPairs(1, OW), "msetex 2 a 1 b 2 nx", "a:OW b:OW"},
		{KeyCountPairs(1, OW), "msetex 2 a 1", ""},
		{KeyAt(1, RW).And(KeyRange(2, -1, RO)), "pfmerge a", "a:RW"},
		{store, "zunionstore d 2 a b weights 1 2", "d:OW a:RO b:RO"},
		{store, "zunionstore d 2 a", ""},
		{store, "zunionstore d 0 a", ""},
		{store, "zunionstore d 9223372036854775807 a", ""},
		{geo, "georadius a 1 1 1 m store", "a:RO"},
		{geo, "georadius a 1 1 1 m storedist c STORE b", "a:RO b:OW c:OW"},
		{geo, "georadius a 1 1 1 m store b store c", "a:RO b:OW c:OW"},
		{StreamKeys(1), "xread count 1 streams a b 0 0", "a:RO,access b:RO,access"},
		{StreamKeys(4), "xreadgroup group streams streams streams a 0", "a:RO,access"},
		{StreamKeys(1), "xread count 1 a", ""},
		{SetKeys(), "set a get", "a:OW,update"},
		{SetKeys(), "set a b get", "a:RW,access,update"},
		{DelexKeys(), "delex a", "a:RM,delete"},
		{DelexKeys(), "delex a ifeq b", "a:RW,delete"},
		{BitfieldKeys(), "bitfield a overflow sat get u8 0", "a:RO,access"},
		{BitfieldKeys(), "bitfield a get u8", "a:RW,access,update"},
		{SortKeys(), "sort a by x store b store c", "a:RO,access c:OW,update"},
		{SortKeys(), "sort a get store b", "a:RO,access"},
		{SortROKeys(), "sort_ro a store b", "a:RO,access"},
		{MigrateKeys(), "migrate h p k 0 0", "k:RW,access,delete"},
		{MigrateKeys(), "migrate h p k 0 0 keys a", ""},
		{MigrateKeys(), "migrate h p  0 0 auth keys keys a", "a:RW,access,delete"},
	} {
		args := bytes.Split([]byte(tt.request), []byte(" "))
		var got []string
		for _, k := range tt.keys.Append(nil, args) {
			got = append(got, fmt.Sprintf("%s:%s", args[k.Pos], strings.Join(k.Flags.Names(), ",")))
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", tt.request, got, tt.want)
		}
		scratch := make([]Key, 0, 8)
		if n := testing.AllocsPerRun(5, func() { tt.keys.Append(scratch, args) }); n != 0 {
			t.Errorf("%s: %v allocations", tt.request, n)
		}
	}
}

func TestKeysStayInsideAnyRequest(t *testing.T) {
	words := bytes.Split([]byte("a  1 2 -1 store streams keys auth2 get limit overflow"), []byte(" "))
	all := []Keys{KeyAt(3, RO), KeyRange(1, -2, RO), KeyCountPairs(2, RO), KeyAfter("STORE", 2, RO), StreamKeys(4),
		SetKeys(), DelexKeys(), BitfieldKeys(), SortKeys(), MigrateKeys()}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		args := make([][]byte, 1+rng.IntN(10))
		for i := range args {
			args[i] = words[rng.IntN(len(words))]
		}
		for _, keys := range all {
			for _, k := range keys.Append(nil, args) {
				if k.Pos < 1 || k.Pos >= len(args) {
					t.Fatalf("%+v found position %d in %q", keys, k.Pos, args)
				}
			}
		}
	}
}

func TestCategoriesFollowFlags(t *testing.T) {
	got := Categories{}.Names(ACLList.With(Write | Blocking))
	if want := []string{"write", "list", "slow", "blocking"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if c, ok := (Categories{}).Parse("SCRIPTING", Latest); !ok || c != ACLScripting {
		t.Errorf("SCRIPTING is %v, %v", c, ok)
	}
}

func TestSyntax(t *testing.T) {
	const line = "key [when<NX|IFEQ=old@8.4>@2.6.12] [GET=p/pattern:pattern...!] '~'/near LIMIT=l(from:int to:key1)..."
	args, err := ParseSyntax(line)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := Usage(args), "key [NX | IFEQ old] [GET pattern [GET pattern ...]] ~ LIMIT from to [from to ...]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for token, want := range map[string]Version{"nx": 2_06_12, "IFEQ": 8_04_00, "GET": 0, "other": 0} {
		if got := OptionSince(line, token); got != want {
			t.Errorf("%s came in %v, want %v", token, got, want)
		}
	}
	for _, bad := range []string{"[key", "a:real", "a(b", "a<b c>", "a  b", "a@1.2.3.4", "'a", "A="} {
		if _, err := ParseSyntax(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
