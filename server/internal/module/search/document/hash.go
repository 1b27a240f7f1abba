package document

import (
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
)

// field returns one of the hash's fields, unless it has expired.
func (r *Reader) field(name string) ([]byte, bool) {
	field := nocopy.Bytes(name)
	if r.expires {
		switch deadline, has := r.hash.Deadline(field); {
		case !has:
		case deadline < r.cutoff:
			r.Lapsed = max(r.Lapsed, deadline)
			return nil, false
		case r.Next == 0 || deadline < r.Next:
			r.Next = deadline
		}
	}
	return r.hash.Get(field)
}

func (r *Reader) optionalField(name string) []byte {
	if name == "" {
		return nil
	}
	value, _ := r.field(name)
	return value
}

func (r *Reader) readHashMetadata() {
	if language := r.optionalField(r.schema.LanguageField); language != nil {
		r.setLanguage(language)
	}
	if value := r.optionalField(r.schema.ScoreField); value != nil {
		if score, ok := number.ParseDouble(value); ok {
			r.doc.Score = score
		}
	}
	if payload := r.optionalField(r.schema.PayloadField); len(payload) > 0 {
		r.doc.Payload = payload
	}
}

func (r *Reader) readHashField(f *schema.Field, v *Value) error {
	value, found := r.field(f.Path)
	if v.Present = found; !found {
		return nil
	}
	switch f.Type {
	case schema.Numeric:
		n, ok := number.ParseDouble(value)
		if !ok {
			return failure.NumericValueInvalid.Errorf("Invalid numeric value: '%s'", words.CString(value))
		}
		v.Numbers, v.Sort = append(v.Numbers, n), SortValue{Kind: SortNumber, Number: n}
		return nil
	case schema.Vector:
		if len(value) != f.Vector.BlobSize() {
			return blobSizeMismatch.Errorf("Could not add vector with blob size %d (expected size %d)", len(value), f.Vector.BlobSize())
		}
		v.Texts = append(v.Texts, value)
		return nil
	}
	r.setSortText(f, v, value)
	return r.addString(f, v, value)
}
