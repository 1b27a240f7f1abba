package memfs

import (
	"errors"
	"io"
	"testing"
)

func TestStrictKeepsAnOpenFileInPlace(t *testing.T) {
	for how, open := range map[string]func(*FS) (io.Closer, error){
		"Open":   func(m *FS) (io.Closer, error) { return m.Open("held") },
		"Create": func(m *FS) (io.Closer, error) { return m.Create("held") },
		"Append": func(m *FS) (io.Closer, error) { return m.Append("held") },
	} {
		m := NewStrict()
		m.Put("held", nil)
		m.Put("other", nil)
		f, err := open(m)
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{m.Rename("held", "new"), m.Rename("other", "held"), m.Remove("held")} {
			if !errors.Is(err, errOpen) {
				t.Errorf("after %s: %v", how, err)
			}
		}
		if err := errors.Join(f.Close(), m.Rename("other", "held"), m.Remove("held")); err != nil {
			t.Errorf("after %s and Close: %v", how, err)
		}
	}
}
