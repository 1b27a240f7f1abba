package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// startFile starts a program's file. A batch file, such as one of npm's shims, needs cmd.exe and its own way of quoting.
func (c *command) startFile(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return c.start(path, c.args, nil)
	}
	line, err := batchLine(path, c.args[1:])
	if err != nil {
		return err
	}
	return c.start(cmp.Or(os.Getenv("ComSpec"), `C:\Windows\System32\cmd.exe`), nil, &syscall.SysProcAttr{CmdLine: line})
}
