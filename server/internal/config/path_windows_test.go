package config

import "testing"

func TestPathsOnWindows(t *testing.T) {
	c := Default()
	c.Dir = `C:\data`
	for name, want := range map[string]string{`log`: `C:\data\log`, `\log`: `C:\log`, `/var/log`: `C:/var/log`, `D:\log`: `D:\log`, `D:log`: `D:log`} {
		if got := c.Path(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"D:dump.rdb", "dump.rdb:stream", "NUL"} {
		if c.Apply("dbfilename", name) == nil {
			t.Errorf("dbfilename took %s", name)
		}
	}
}
