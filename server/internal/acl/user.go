package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// User is a name, its passwords, and its selectors, any one of which may allow a request.
type User struct {
	unrestricted bool
	enabled      bool
	noPassword   bool
	skipSanitize bool
	deleted      bool
	name         string
	passwords    []passwordHash
	root         Selector
	selectors    []Selector // never changed once added, so clones share their contents
}

type passwordHash [sha256.Size]byte

func hashPassword(password []byte) passwordHash { return sha256.Sum256(password) }

func parseHash(text string) (h passwordHash, err error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(h) || text != strings.ToLower(text) {
		return h, errBadHash
	}
	return passwordHash(raw), nil
}

// Name is the user's name.
func (u *User) Name() string { return u.name }

// Unrestricted reports whether Check would allow every request.
func (u *User) Unrestricted() bool { return u.unrestricted }

// NoPassword reports whether any password is accepted.
func (u *User) NoPassword() bool { return u.noPassword }

// Open reports whether a connection is this user without having to authenticate.
func (u *User) Open() bool { return u.noPassword && u.enabled }

// Deleted reports whether the user has been removed from its server.
func (u *User) Deleted() bool { return u.deleted }

func (u *User) accepts(password []byte) bool {
	given, matches := hashPassword(password), 0
	for i := range u.passwords {
		matches |= subtle.ConstantTimeCompare(given[:], u.passwords[i][:])
	}
	return u.enabled && (u.noPassword || matches == 1)
}

func (u *User) clone() User {
	c := *u
	c.passwords, c.root, c.selectors = slices.Clone(u.passwords), u.root.clone(), slices.Clone(u.selectors)
	return c
}

func (u *User) addPassword(h passwordHash) {
	if u.noPassword = false; !slices.Contains(u.passwords, h) {
		u.passwords = append(u.passwords, h)
	}
}

func (u *User) removePassword(h passwordHash) error {
	i := slices.Index(u.passwords, h)
	if i < 0 {
		return errNoSuchSecret
	}
	u.passwords = slices.Delete(u.passwords, i, i+1)
	return nil
}

// apply changes u by one rule.
func (us *Users) apply(u *User, rule string) error {
	switch {
	case rule == "":
	case is(rule, "on"), is(rule, "off"):
		u.enabled = is(rule, "on")
	case is(rule, "sanitize-payload"), is(rule, "skip-sanitize-payload"):
		u.skipSanitize = is(rule, "skip-sanitize-payload")
	case is(rule, "nopass"), is(rule, "resetpass"):
		u.passwords, u.noPassword = nil, is(rule, "nopass")
	case is(rule, "clearselectors") && us.hasSelectors():
		u.selectors = nil
	case is(rule, "reset"):
		*u = us.newUser(u.name)
	case rule[0] == '>':
		u.addPassword(hashPassword([]byte(rule[1:])))
	case rule[0] == '<':
		return u.removePassword(hashPassword([]byte(rule[1:])))
	case rule[0] == '#', rule[0] == '!':
		h, err := parseHash(rule[1:])
		if err != nil {
			return err
		}
		if rule[0] == '!' {
			return u.removePassword(h)
		}
		u.addPassword(h)
	case rule[0] == '(' && strings.HasSuffix(rule, ")") && us.hasSelectors():
		return us.addSelector(u, rule[1:len(rule)-1])
	default:
		return u.root.apply(us, rule)
	}
	return nil
}

func (us *Users) addSelector(u *User, text string) error {
	rules, ok := resp.SplitLine([]byte(text))
	if !ok {
		return errSyntax
	}
	s := us.newSelector()
	for _, rule := range rules {
		if err := s.apply(us, string(rule)); err != nil {
			return err
		}
	}
	u.selectors = append(u.selectors, s)
	return nil
}

// joinSelectors makes one rule of each selector that is spread over several
// words. If one is never closed, it returns its first word.
func joinSelectors(words []string) (rules []string, unclosed string) {
	for len(words) > 0 {
		n := 1
		if strings.HasPrefix(words[0], "(") {
			if n += slices.IndexFunc(words, func(w string) bool { return strings.HasSuffix(w, ")") }); n == 0 {
				return nil, words[0]
			}
		}
		rules, words = append(rules, strings.Join(words[:n], " ")), words[n:]
	}
	return rules, ""
}

// Flags lists the user's flags as ACL GETUSER does.
func (u *User) Flags() []string {
	flags := []string{"off"}
	if u.enabled {
		flags[0] = "on"
	}
	if u.noPassword {
		flags = append(flags, "nopass")
	}
	if u.skipSanitize {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// Passwords lists the SHA-256 of each password, in hexadecimal.
func (u *User) Passwords() []string {
	hashes := make([]string, len(u.passwords))
	for i := range u.passwords {
		hashes[i] = hex.EncodeToString(u.passwords[i][:])
	}
	return hashes
}

// Root is the permissions that were given outside any parentheses.
func (u *User) Root() *Selector { return &u.root }

// Selectors is the permissions that were given in parentheses. The caller must not change them.
func (u *User) Selectors() []Selector { return u.selectors }

// String is the user's line in ACL LIST and in an ACL file.
func (u *User) String() string {
	words := append([]string{"user", u.name}, u.Flags()...)
	for _, hash := range u.Passwords() {
		words = append(words, "#"+hash)
	}
	words = append(words, u.root.describe())
	for i := range u.selectors {
		words = append(words, "("+u.selectors[i].describe()+")")
	}
	return strings.Join(words, " ")
}
