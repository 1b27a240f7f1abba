package json

import "math"

// Redis has two ideas of when values are equal. Both ignore the order of members.

// Same is that of JSON.ARRINDEX. Integers that fit an int64 equal only each other, and other numbers are compared as floats.
func Same(a, b Value) bool { return equal(a, b, false) }

// Equal is that of a filter's == between two values of a document. Numbers are compared exactly, so 1 equals 1.0,
// and arrays must have the same Form.
func Equal(a, b Value) bool { return equal(a, b, true) }

func equal(a, b Value, exact bool) bool {
	switch {
	case a.IsNumber() && b.IsNumber():
		if x, y := a.Number(), b.Number(); !exact {
			return (x.form == Int64) == (y.form == Int64) && x.Compare(y) == 0
		}
		return a.Number().canonical() == b.Number().canonical()
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == String:
		return string(a.Text()) == string(b.Text())
	case !a.IsContainer():
		return a.tag() == b.tag()
	case a.Len() != b.Len() || exact && a.Len() > 0 && a.Form() != b.Form():
		return false
	}
	for items, others := a.Items(), b.Items(); items.Next() && others.Next(); {
		other := others.Value
		if string(items.Key) != string(others.Key) {
			other, _ = b.Member(items.Key)
		}
		if !equal(items.Value, other, exact) {
			return false
		}
	}
	return true
}

// canonical makes an integer of a float that equals one.
func (n Number) canonical() Number {
	switch x := n.Float(); {
	case !n.IsFloat() || x != math.Trunc(x) || x < -0x1p63 || x >= 0x1p64:
		return n
	case x < 0:
		return IntNumber(int64(x))
	default:
		return UintNumber(uint64(x))
	}
}
