package acl

import "strings"

// WithoutDatabases drops alldbs, which Valkey writes on each user's line, from a file's rules.
// Rules that keep a user to some databases are refused, since dropping them would allow it more.
func WithoutDatabases(words []string) ([]string, error) {
	var kept []string
	for _, word := range words {
		switch rule := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(word, "("), ")")); {
		case rule == "resetdbs", strings.HasPrefix(rule, "db="):
			return nil, ruleError("Valkey's rules for databases are not supported, apart from alldbs")
		case rule != "alldbs":
			kept = append(kept, word)
		case rule != strings.ToLower(word): // it begins or ends a selector
			kept = append(kept, strings.Replace(strings.ToLower(word), rule, "", 1))
		}
	}
	return kept, nil
}
