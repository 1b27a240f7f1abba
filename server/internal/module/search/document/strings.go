package document

import (
	"bytes"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/number"
)

// The codes that only documents fail with.
const (
	blobSizeMismatch   failure.Code = "SEARCH_VECTOR_BLOB_SIZE_MISMATCH"
	vectorLenBad       failure.Code = "SEARCH_VECTOR_LEN_BAD"
	coordinatesInvalid failure.Code = "SEARCH_GEO_COORDINATES_INVALID"
	jsonTypeInvalid    failure.Code = "SEARCH_JSON_TYPE_INVALID"
)

// addString gives a string to a TEXT, TAG, GEO or GEOSHAPE field.
func (r *Reader) addString(f *schema.Field, v *Value, s []byte) error {
	if !r.take(0) {
		return nil
	}
	switch f.Type {
	case schema.Tag:
		r.addTags(f, v, words.CString(s))
	case schema.Geo:
		p, err := parsePoint(s)
		if !math.IsNaN(p.Lon + p.Lat) { // which Redis accepts, and never finds
			v.Points = append(v.Points, p)
		}
		return err
	default:
		v.Texts = append(v.Texts, s)
	}
	return nil
}

func (r *Reader) addTags(f *schema.Field, v *Value, s []byte) {
	if f.Separator == 0 {
		r.addTag(f, v, s)
		return
	}
	for more := true; more && !r.doc.Meter.Refused(); {
		var tag []byte
		tag, s, more = bytes.Cut(s, []byte{f.Separator})
		for len(tag) > 0 && text.IsSpace(tag[0]) {
			tag = tag[1:]
		}
		for len(tag) > 0 && text.IsSpace(tag[len(tag)-1]) {
			tag = tag[:len(tag)-1]
		}
		if len(tag) > 0 || f.IndexEmpty {
			r.addTag(f, v, tag[:min(len(tag), maxTag)])
		}
	}
}

// maxTag is the length at which Redis cuts a tag that it has split from others.
const maxTag = 4096

func (r *Reader) addTag(f *schema.Field, v *Value, tag []byte) {
	if !r.take(len(tag)) {
		return
	}
	if !f.CaseSensitive {
		start := len(r.bytes)
		r.bytes = text.AppendLower(r.bytes, tag)
		tag = r.bytes[start:]
	}
	v.Texts = append(v.Texts, tag)
}

func (r *Reader) setSortText(f *schema.Field, v *Value, s []byte) {
	if !f.Sortable || !r.take(len(s)) {
		return
	}
	if s = words.CString(s); !f.UNF && f.Type != schema.Geo {
		start := len(r.bytes)
		r.bytes = appendFolded(r.bytes, s)
		s = r.bytes[start:]
	}
	v.Sort = SortValue{Kind: SortText, Text: s}
}

func parsePoint(s []byte) (Point, error) {
	const longest, mostLatitude = 128, 85.05112878
	if len(s) > longest {
		return Point{}, failure.ParseArgs.Errorf("Geo string cannot be longer than %d bytes", longest)
	}
	if i := bytes.IndexAny(s, " ,"); i >= 0 {
		lon, lonOK := parseCoordinate(s[:i])
		lat, latOK := parseCoordinate(s[i+1:])
		switch {
		case !lonOK || !latOK:
		case math.Abs(lon) > 180 || math.Abs(lat) > mostLatitude:
			return Point{}, coordinatesInvalid.Errorf("Invalid geo coordinates: %s, %s", sixPlaces(lon), sixPlaces(lat))
		default:
			return Point{lon, lat}, nil
		}
	}
	return Point{}, failure.ParseArgs.Error("Invalid geo string")
}

func parseCoordinate(s []byte) (float64, bool) {
	if words.Is(s, "nan") || words.Is(s, "-nan") {
		return math.NaN(), true
	}
	return number.ParseBound(s)
}

// sixPlaces is C's %f.
func sixPlaces(f float64) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return number.AppendDouble(nil, f)
	}
	return strconv.AppendFloat(nil, f, 'f', 6, 64)
}
