package acl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/understudy-db/understudy/server/internal/config"
)

// File is the text of an ACL file that holds these users.
func (us *Users) File() []byte {
	var text []byte
	for _, u := range us.All() {
		text = append(append(text, u.String()...), '\n')
	}
	return text
}

// Load replaces the users with those in the text of an ACL file. If any line
// is wrong it changes nothing, and its error names each such line of path.
func (us *Users) Load(path string, text []byte) error {
	next := NewUsers(us.commands)
	next.AllChannelsByDefault = us.AllChannelsByDefault
	var problems strings.Builder
	seen := make(map[string]bool)
	for i, line := range strings.Split(config.PlainText(text), "\n") {
		if line = strings.Trim(line, " \t"); line == "" || line[0] == '#' {
			continue
		}
		place, words := fmt.Sprintf("%s:%d", path, i+1), strings.Split(line, " ")
		switch {
		case words[0] != "user" || len(words) < 2:
			problems.WriteString(place + " should start with user keyword followed by the username. ")
		case hasSpace(words[1]):
			fmt.Fprintf(&problems, "'%s: username '%s' contains invalid characters. ", place, words[1])
		case seen[words[1]]:
			fmt.Fprintf(&problems, "WARNING: Duplicate user '%s' found on line %d. ", words[1], i+1)
		default:
			seen[words[1]] = true
			problems.WriteString(next.loadUser(place, words[1], words[2:]))
		}
	}
	if problems.Len() > 0 {
		return ruleError(problems.String() + "WARNING: ACL errors detected, no change to the previously active ACL rules was performed")
	}
	us.CopyFrom(next)
	return nil
}

// loadUser reports every unknown name on the line, which helps after an upgrade, but only the first other fault.
func (us *Users) loadUser(place, name string, words []string) string {
	words, err := WithoutDatabases(words)
	if err != nil {
		return fmt.Sprintf("%s: %v. ", place, err)
	}
	rules, unclosed := joinSelectors(words)
	if unclosed != "" {
		return place + ": Unmatched parenthesis in selector definition."
	}
	var problems strings.Builder
	u, faulty := us.newUser(name), false
	for _, rule := range rules {
		rule = strings.Trim(rule, "\t")
		if err := us.apply(&u, rule); errors.Is(err, errUnknownName) {
			fmt.Fprintf(&problems, "%s: Error in applying operation '%s': %v. ", place, rule, err)
		} else if err != nil && !faulty {
			fmt.Fprintf(&problems, "%s: %v. ", place, err)
			faulty = true
		}
	}
	us.install(u)
	return problems.String()
}
