package main

import "testing"

func TestBatchLine(t *testing.T) {
	line, err := batchLine(`C:\Program Files\npm.cmd`, []string{"test", "", "a&b", `say \"hi"`, `C:\my dir\`, "%PATH%"})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npm.cmd" test "" "a&b" "say \\""hi""" "C:\my dir\\" "%%cd:~,%PATH%%cd:~,%""`
	if line != want || err != nil {
		t.Errorf("got %s, %v", line, err)
	}
	if _, err := batchLine("npm.cmd", []string{"a\nb"}); err == nil {
		t.Error("cmd.exe would drop the second line")
	}
}
