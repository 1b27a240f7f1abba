package transcripts

import "testing"

func (tr *transcript) replay(t *testing.T, _ string) {
	t.Skip("package server does not exist yet")
}
