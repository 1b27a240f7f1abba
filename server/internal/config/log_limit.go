package config

import "fmt"

// How many commands the test log keeps.
const (
	DefaultLogLimit = 10_000
	MaxLogLimit     = 1_000_000
)

// logLimit is a number of commands, for which yes and no stand too.
func logLimit() kind[int] {
	k := integer[int](0, MaxLogLimit)
	number := k.parse
	k.parse = func(text string) (int, error) {
		if on, err := yesNo().parse(text); on {
			return DefaultLogLimit, nil
		} else if err == nil {
			return 0, nil
		}
		if n, err := number(text); err == nil {
			return n, nil
		}
		return 0, Reason(fmt.Sprintf("argument must be 'yes', 'no' or a number of commands up to %d", MaxLogLimit))
	}
	return k
}
