// Package release says how the Redis releases that redis-version can name differ from the latest.
//
//	features.go    the differences that code elsewhere asks about, each by name
//	parameters.go  what CONFIG has gained
//	wording.go     errors that were worded otherwise
//	adapt          what is changed from outside a handler: a row's flags, what it refuses, the shape of its reply
//
// A later command or option needs nothing here, since its row says when it came. Prefer an adapter to a
// feature: it leaves the handler alone, and a server of the latest release never runs it.
package release

import (
	"errors"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// Parse reads the name of a release that a server can stand in for, as "7.2" or "7.2.4".
func Parse(text string) (spec.Version, error) {
	known := []spec.Version{6_02_00, 7_00_00, 7_02_00, 7_04_00, 8_00_00, 8_02_00, 8_04_00, 8_06_00, spec.Latest}
	if v, ok := spec.ParseVersion(text); ok && slices.Contains(known, v.Series()) {
		return v, nil
	}
	names := make([]string, len(known))
	for i, v := range known {
		names[i] = Name(v)
	}
	return 0, errors.New("argument must be one of the following: " + strings.Join(names, ", ") + ", or a patch release such as 7.2.4")
}

// Name is the shortest text that Parse reads as v.
func Name(v spec.Version) string { return strings.TrimSuffix(v.String(), ".0") }
