package document

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/internal/half"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// Compile returns a path, or nil if it is not valid. Search takes none of the legacy ones, and reads $a as $.a.
func Compile(text string) *jsonpath.Path {
	rest, rooted := strings.CutPrefix(text, "$")
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		text = "$." + rest
	}
	path := new(jsonpath.Path)
	if !rooted || path.Compile([]byte(text)) != nil {
		return nil
	}
	return path
}

// CheckPath is schema.Checks.Path.
func CheckPath(text string) (valid, static bool) {
	path := Compile(text)
	return path != nil, path != nil && path.IsStatic()
}

// find returns a path's matches. One that is not valid has none.
func (r *Reader) find(text string) ([]jsonpath.Match, error) {
	path, known := r.paths[text]
	if !known {
		if path = Compile(text); r.paths == nil {
			r.paths = map[string]*jsonpath.Path{}
		}
		r.paths[text] = path
	}
	if path == nil {
		return nil, nil
	}
	return r.finder.Find(path, r.json)
}

func (r *Reader) first(path string) json.Value {
	if path != "" {
		if matches, _ := r.find(path); len(matches) > 0 {
			return matches[0].Value
		}
	}
	return json.Value{}
}

func jsonProperty(v json.Value) expr.Value {
	switch v.Kind() {
	case json.Missing:
		return expr.Value{}
	case json.Null:
		return expr.Null()
	case json.Boolean:
		return expr.Bool(v.Bool())
	case json.Integer, json.Float:
		return expr.Number(v.Number().Float())
	case json.String:
		return expr.Loaded(nocopy.String(v.Text()))
	}
	var w json.Writer
	w.Value(v)
	return expr.Loaded(nocopy.String(w.Buffer))
}

func (r *Reader) readJSONMetadata() {
	if v := r.first(r.schema.LanguageField); v.Kind() == json.String {
		r.setLanguage(v.Text())
	}
	if v := r.first(r.schema.ScoreField); v.IsNumber() {
		r.doc.Score = v.Number().Float()
	}
}

func (r *Reader) readJSONField(f *schema.Field, v *Value) error {
	matches, err := r.find(f.Path)
	if err != nil {
		return failure.Generic.Error(err.Error())
	}
	if v.Present = len(matches) > 0; len(matches) == 1 {
		return r.readMatch(f, v, matches[0].Value)
	}
	for i, m := range matches {
		switch f.Type {
		case schema.GeoShape:
			err = failure.Generic.Error("Unsupported field type")
		case schema.Vector:
			err = r.addOneOfVectors(f, v, m.Value)
		default:
			err = r.addItem(f, v, m.Value, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readMatch reads the only match of a field's path.
func (r *Reader) readMatch(f *schema.Field, v *Value, match json.Value) error {
	switch match.Kind() {
	case json.Null:
		return nil
	case json.Boolean:
		if f.Type != schema.Tag {
			return jsonTypeInvalid.Error("Invalid JSON type: Boolean type can be represent only TAG field")
		}
		spelled := []byte(strconv.FormatBool(match.Bool()))
		r.setSortText(f, v, spelled)
		return r.addString(f, v, spelled)
	case json.String:
		if f.Type == schema.Numeric || f.Type == schema.Vector {
			return jsonTypeInvalid.Error("Invalid JSON type: String type can represent only TEXT, TAG, GEO or GEOMETRY field")
		}
	case json.Object:
		if f.Type == schema.GeoShape {
			return failure.Generic.Error("Object type is not supported")
		}
		return jsonTypeInvalid.Error("Invalid JSON type: Object type can represent only GEOMETRY fields")
	case json.Array:
		return r.readArray(f, v, match)
	default:
		if f.Type != schema.Numeric {
			return jsonTypeInvalid.Error("Invalid JSON type: Numeric type can represent only NUMERIC field")
		}
	}
	return r.addItem(f, v, match, 0)
}

func (r *Reader) readArray(f *schema.Field, v *Value, array json.Value) error {
	switch {
	case f.Type == schema.GeoShape:
		return jsonTypeInvalid.Error("Invalid JSON type: Array type cannot represent GEOMETRY field")
	case f.Type == schema.Vector:
		return r.readVector(f, v, array)
	case array.Len() == 0 && f.Sortable:
		return failure.Generic.Error("Failed to get value from iterator")
	}
	for items := array.Items(); items.Next(); {
		if err := r.addItem(f, v, items.Value, items.Index); err != nil {
			return err
		}
	}
	return nil
}

// addItem adds one of a field's strings or numbers. The first is its sort value.
func (r *Reader) addItem(f *schema.Field, v *Value, item json.Value, i int) error {
	switch {
	case item.Kind() == json.Null:
		if i == 0 && f.Type != schema.Geo {
			v.Sort.Kind = SortNull
		}
		return nil
	case !r.take(0):
		return nil
	case f.Type == schema.Numeric:
		if !item.IsNumber() {
			return failure.ValueBad.Error("NUMERIC fields can only contain numeric or nulls")
		}
		if v.Numbers = append(v.Numbers, item.Number().Float()); i == 0 {
			v.Sort = SortValue{Kind: SortNumber, Number: v.Numbers[0]}
		}
		return nil
	case item.Kind() != json.String:
		return failure.ValueBad.Error("TEXT/TAG fields can only contain strings or nulls")
	case i == 0:
		r.setSortText(f, v, item.Text())
	case v.Sort.Kind == SortNothing: // a GEO field that begins with null has a sort value only if it has a point
		v.Sort.Kind = SortNull
	}
	return r.addString(f, v, item.Text())
}

func (r *Reader) readVector(f *schema.Field, v *Value, array json.Value) error {
	switch {
	case array.Len() == 0:
		return failure.ValueBad.Error("Empty array for vector field on JSON document")
	case !array.At(0).IsNumber():
		return failure.NoReason
	case array.Len() != f.Vector.Dim:
		return vectorLenBad.Errorf("Invalid vector length. Expected %d, got %d", f.Vector.Dim, array.Len())
	}
	return r.addVector(f, v, array)
}

func (r *Reader) addOneOfVectors(f *schema.Field, v *Value, match json.Value) error {
	if match.Kind() == json.Null {
		return nil
	}
	if match.Kind() != json.Array || match.Len() != f.Vector.Dim {
		return failure.NoReason
	}
	return r.addVector(f, v, match)
}

func (r *Reader) addVector(f *schema.Field, v *Value, array json.Value) error {
	if !r.take(f.Vector.BlobSize()) {
		return nil
	}
	start := len(r.bytes)
	for items := array.Items(); items.Next(); {
		if !items.Value.IsNumber() {
			return failure.Generic.Errorf("Invalid vector element at index %d", items.Index)
		}
		switch element, n := f.Vector.Element, items.Value.Number(); element {
		case schema.Float32:
			r.bytes = binary.LittleEndian.AppendUint32(r.bytes, math.Float32bits(float32(n.Float())))
		case schema.Float64:
			r.bytes = binary.LittleEndian.AppendUint64(r.bytes, math.Float64bits(n.Float()))
		case schema.Float16:
			r.bytes = binary.LittleEndian.AppendUint16(r.bytes, half.To(float32(n.Float())))
		case schema.BFloat16:
			r.bytes = binary.LittleEndian.AppendUint16(r.bytes, half.ToBrain(float32(n.Float())))
		default:
			whole, ok := n.Int()
			if !ok && array.Form().IsFloat() {
				return failure.Generic.Errorf("Invalid vector elements type - expected %s, got 5", element)
			} else if !ok {
				return failure.Generic.Errorf("Invalid vector element at index %d", items.Index)
			}
			r.bytes = append(r.bytes, byte(whole))
		}
	}
	v.Texts = append(v.Texts, r.bytes[start:])
	return nil
}
