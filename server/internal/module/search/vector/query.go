package vector

import (
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
)

// A Query is a vector clause whose blob and tuning have been checked.
type Query struct {
	Blob   []byte
	Effort int  // EF_RUNTIME or SEARCH_WINDOW_SIZE
	AdHoc  bool // HYBRID_POLICY ADHOC_BF: measure each document that the filter passes
}

const maxK = 1 << 58

const (
	inParameters                = " (Error parsing vector similarity parameters)"
	errOption     failure.Error = "SEARCH_OPTION_INVALID Invalid option" + inParameters
	errValue      failure.Error = "SEARCH_VALUE_BAD Invalid value was given" + inParameters
	errTwice      failure.Error = "SEARCH_PARAM_DUP Parameter was specified twice" + inParameters
	errNotRange   failure.Error = "SEARCH_RANGE_ATTR_NON_RANGE range query attributes were sent for a non-range query" + inParameters
	errNotHybrid  failure.Error = "SEARCH_HYBRID_ATTR_NON_HYBRID hybrid query attributes were sent for a non-hybrid query" + inParameters
	errPolicy     failure.Error = "SEARCH_HYBRID_POLICY_BAD invalid hybrid policy was given" + inParameters
	errAdHocBatch failure.Error = "SEARCH_ADHOC_BATCH_SIZE_IRRELEVANT 'batch size' is irrelevant for the selected policy" + inParameters
	errAdHocEF    failure.Error = "SEARCH_ADHOC_EF_RUNTIME_IRRELEVANT 'EF_RUNTIME' is irrelevant for the selected policy" + inParameters
)

// NewQuery checks a clause against its field. hybrid says that it has a filter.
func NewQuery(p *schema.VectorParams, s *query.Similarity, hybrid bool) (Query, error) {
	const prefix = "Error parsing vector similarity query: "
	q := Query{Blob: nocopy.Bytes(s.Blob), Effort: p.EFRuntime}
	switch {
	case len(s.Blob) != p.BlobSize():
		return q, failure.QueryBad.Errorf(prefix+"query vector blob size (%d) does not match index's expected size (%d).", len(s.Blob), p.BlobSize())
	case s.Radius < 0:
		return q, failure.QueryBad.Errorf(prefix+"negative radius (%s) given in a range query", strings.ToLower(strconv.FormatFloat(s.Radius, 'g', 6, 64)))
	}
	var given []string
	for _, a := range s.Tuning {
		name := strings.ToUpper(a.Name)
		if err := admits(p.Algorithm, name, s.ByRadius, hybrid); err != nil {
			return q, err
		} else if slices.Contains(given, name) {
			return q, errTwice
		} else if err := q.tune(name, a.Value); err != nil {
			return q, err
		}
		given = append(given, name)
	}
	switch {
	case q.AdHoc && slices.Contains(given, "BATCH_SIZE"):
		return q, errAdHocBatch
	case q.AdHoc && slices.Contains(given, "EF_RUNTIME"):
		return q, errAdHocEF
	case s.K > maxK:
		return q, failure.QueryBad.Errorf(prefix+"query KNN K parameter is too large, must not exceed %d", maxK)
	}
	return q, nil
}

// admits refuses a parameter that does not go with the algorithm or the kind of clause.
func admits(a schema.Algorithm, name string, byRadius, hybrid bool) error {
	known := false
	switch name {
	case "EF_RUNTIME":
		known = a == schema.HNSW && !byRadius
	case "SEARCH_WINDOW_SIZE", "SEARCH_BUFFER_CAPACITY", "USE_SEARCH_HISTORY":
		known = a == schema.Vamana
	case "EPSILON":
		if known = a != schema.Flat; known && !byRadius {
			return errNotRange
		}
	case "BATCH_SIZE", "HYBRID_POLICY":
		if known = true; !hybrid {
			return errNotHybrid
		}
	}
	if !known {
		return errOption
	}
	return nil
}

// tune checks a parameter's value. Those that it does not keep only tune Redis's own ways to search.
func (q *Query) tune(name, value string) error {
	switch upper := strings.ToUpper(value); name {
	case "HYBRID_POLICY":
		if q.AdHoc = upper == "ADHOC_BF"; !q.AdHoc && upper != "BATCHES" {
			return errPolicy
		}
	case "USE_SEARCH_HISTORY":
		if upper != "ON" && upper != "OFF" && upper != "AUTO" {
			return errValue
		}
	case "EPSILON":
		if f, ok := number.ParseDouble(nocopy.Bytes(value)); !ok || f <= 0 {
			return errValue
		}
	default:
		n, err := strconv.ParseInt(value, 0, 64)
		if err != nil || n <= 0 || strings.ContainsAny(upper, "_O") || strings.HasPrefix(upper, "0B") { // as C reads it
			return errValue
		}
		if name == "EF_RUNTIME" || name == "SEARCH_WINDOW_SIZE" {
			q.Effort = int(n)
		}
	}
	return nil
}
