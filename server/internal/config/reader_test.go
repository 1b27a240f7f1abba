package config

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

const sample = `# A comment with an "unbalanced quote
port 7000
bind 127.0.0.1 -::1
maxmemory 2mb
save 900 1
save 300 10
requirepass "two words\x21"
notify-keyspace-events KEA
client-output-buffer-limit pubsub 1gb 1k 5
hash-max-ziplist-entries 7
`

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, stdin string, args ...string) *Config {
	t.Helper()
	c := (Table{}).Standalone()
	if err := c.ApplyArgs(args, strings.NewReader(stdin)); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestReadFile(t *testing.T) {
	c := load(t, sample, "-")
	if c.Port != 7000 || c.Maxmemory != 2<<20 || c.RequirePass != "two words!" || c.HashMaxListpackEntries != 7 ||
		c.NotifyKeyspaceEvents != EventAll|EventKeyspace|EventKeyevent ||
		c.ClientOutputBufferLimit != [3]BufferLimit{{}, {256 << 20, 64 << 20, 60}, {1 << 30, 1000, 5}} ||
		!reflect.DeepEqual(c.Save, []SavePoint{{900, 1}, {300, 10}}) {
		t.Errorf("got %+v", c)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff# \U0001F600\n" + sample)) {
		little, big = binary.LittleEndian.AppendUint16(little, unit), binary.BigEndian.AppendUint16(big, unit)
	}
	want := values(load(t, sample, "-"))
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":              "\ufeff" + sample,
		"UTF-16LE":         string(little),
		"UTF-16BE":         string(big),
		"no final newline": strings.TrimSpace(sample),
		"padding":          strings.ReplaceAll(sample, "\n", " \t\n\n \t"),
		"letter case":      strings.NewReplacer("port", "PORT", "2mb", "2MB", "pubsub", "PubSub").Replace(sample),
		"Latin-1 comment":  "# caf\xe9\n" + sample,
	} {
		if got := values(load(t, text, "-")); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestArguments(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "redis.conf"), "save 900 1\nhz 20\n")
	for _, test := range []struct {
		args       []string
		name, want string
	}{
		{[]string{file}, "save", "900 1"},
		{[]string{file, "--save", "1", "2"}, "save", "900 1 1 2"},
		{[]string{file, "--save", ""}, "save", ""},
		{[]string{file, "--save"}, "save", ""},
		{[]string{"--save", "--hz", "5"}, "save", ""},
		{[]string{"--save", "1 2"}, "save", "1 2"},
		{[]string{file, "-"}, "hz", "30"},
		{[]string{file, "--hz", "40", "-"}, "hz", "40"},
		{[]string{file, "hz", "50"}, "hz", "50"},
		{[]string{"--maxmemory '1kb'", "--hz 5"}, "maxmemory", "1024"},
		{[]string{"--requirepass", "--hz"}, "requirepass", "--hz"},
		{[]string{"--requirepass", `a "b`}, "requirepass", `a "b`},
		{[]string{"--requirepass", "#1"}, "requirepass", "#1"},
		{[]string{"--slaveof", "primary", "1"}, "replicaof", "primary 1"},
		{[]string{"--shutdown-on-sigint", "now", "nosave"}, "shutdown-on-sigint", "nosave now"},
	} {
		if got, _ := load(t, "hz 30", test.args...).Get(test.name); got != test.want {
			t.Errorf("%q: %s is %q, want %q", test.args, test.name, got, test.want)
		}
	}
}

func TestInclude(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "1.inc"), "hz 11\ntimeout 11\nport 11")
	writeFile(t, filepath.Join(dir, "2.inc"), "hz 22")
	c := load(t, "dir "+quote(dir)+"\ninclude *.inc\ninclude *.none\nport 33\nuser a on\nrename-command GET ''", "-")
	if c.Hz != 22 || c.Timeout != 11 || c.Port != 33 || c.Path("x") != filepath.Join(dir, "x") ||
		!reflect.DeepEqual(c.Users, []User{{"a", []string{"on"}, "standard input, line 5"}}) ||
		!reflect.DeepEqual(c.RenameCommands, []Rename{{"GET", "", "standard input, line 6"}}) {
		t.Errorf("got %+v", c)
	}
}

func TestErrorsNamePlaceAndCause(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "inner.conf", "\nhz x")
	for text, want := range map[string]string{
		"\r\n\r\nmaxmemory 1.5gb":  "a.conf, line 3: 'maxmemory 1.5gb': argument must be a memory value",
		"requirpass hunter2":       "a.conf, line 1: 'requirpass': Bad directive or wrong number of arguments",
		"requirepass hunter 2":     "a.conf, line 1: 'requirepass': wrong number of arguments",
		`requirepass "hunter2`:     "a.conf, line 1: Unbalanced quotes in configuration line",
		"bind 127.0.0.1 # ours":    "'bind 127.0.0.1 # ours': wrong number of arguments (a comment needs a line of its own)",
		"user a\nuser a >hunter2":  "a.conf, line 2: 'user': Duplicate user found",
		"include inner.conf":       "a.conf, line 1: 'include inner.conf': inner.conf, line 2: 'hz x': argument couldn't be parsed",
		"include none.conf":        "can't open config file 'none.conf'",
		"include a.conf":           "a.conf includes itself",
		"dir inner.conf":           "'dir inner.conf': Not a directory",
		"p\x00o\x00r\x00t\x00":     "a.conf: holds NUL bytes",
		`loglevel "a\nb"`:          `'loglevel "a\nb"': argument(s) must be one of`,
		"redis-version 5":          "one of the following: 6.2, 7.0, 7.2, 7.4, 8.0, 8.2, 8.4, 8.6, 8.8, or a patch release such as 7.2.4",
		"port 0":                   "not listen anywhere",
		"aclfile users\nuser a on": "both by user lines and by aclfile",
	} {
		c := (Table{}).Standalone()
		err := c.ApplyArgs([]string{writeFile(t, "a.conf", text)}, nil)
		if err == nil {
			err = c.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// FuzzReader checks that whatever is accepted survives being rewritten.
func FuzzReader(f *testing.F) {
	f.Add(sample)
	f.Add("port auto\nseed 1\nbind ''\nreplicaof h 1\nsave ''\nmaxmemory-clients 5%\nlatency-tracking-info-percentiles ''")
	f.Add("notify-keyspace-events An\nmasterauth \"\\x00\\n\"\nunixsocketperm 770\narray-sparse-kmin 1\narray-sparse-kmax 2")
	f.Fuzz(func(t *testing.T, text string) {
		lines, _ := readLines(strings.NewReader(text))
		for _, line := range lines {
			if name := Default().directiveName(line); name == "include" || name == "dir" {
				t.Skip("it would look at other files")
			}
		}
		c := (Table{}).Standalone()
		if c.ApplyArgs([]string{"-"}, strings.NewReader(text)) != nil {
			return
		}
		for _, old := range [][]string{nil, lines} {
			again := load(t, c.rewritten(old, nil), "-")
			if !maps.Equal(values(again), values(c)) || again.NotifyKeyspaceEvents != c.NotifyKeyspaceEvents || again.PortAuto != c.PortAuto {
				t.Errorf("rewritten as:\n%s", c.rewritten(old, nil))
			}
		}
	})
}
