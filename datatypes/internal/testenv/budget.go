package testenv

import "errors"

// A Budget grants each request of up to so many bytes.
type Budget int

// ErrRefused is a Budget's refusal.
var ErrRefused = errors.New("refused")

// Reserve grants or refuses n bytes.
func (b Budget) Reserve(n int) error {
	if n > int(b) {
		return ErrRefused
	}
	return nil
}
