// Package failure is the errors of search. Each is sent as it is, and most begin with one of these codes.
package failure

import "fmt"

// An Error is the whole text of an error reply.
type Error string

func (e Error) Error() string { return string(e) }

// Reply marks an error that needs no "ERR " before it.
func (e Error) Reply() string { return string(e) }

// NoReason is what Redis says of a failure whose reason it never recorded, or has lost.
const NoReason Error = "Success (not an error)"

// A Code is the first word of an Error.
type Code string

// The codes.
const (
	AddArgs             Code = "SEARCH_ADD_ARGS"
	AliasConflict       Code = "SEARCH_ALIAS_CONFLICT"
	ArgUnrecognized     Code = "SEARCH_ARG_UNRECOGNIZED"
	AttrBad             Code = "SEARCH_ATTR_BAD"
	DocNotFound         Code = "SEARCH_DOC_NOT_FOUND"
	DocumentExists      Code = "SEARCH_DOCUMENT_EXISTS"
	Expr                Code = "SEARCH_EXPR"
	FieldDup            Code = "SEARCH_FIELD_DUP"
	Generic             Code = "SEARCH_GENERIC"
	IndexExists         Code = "SEARCH_INDEX_EXISTS"
	IndexNotFound       Code = "SEARCH_INDEX_NOT_FOUND"
	LimitOver           Code = "SEARCH_LIMIT_OVER"
	NumericValueInvalid Code = "SEARCH_NUMERIC_VALUE_INVALID"
	OptionBad           Code = "SEARCH_OPTION_BAD"
	OptionInvalid       Code = "SEARCH_OPTION_INVALID"
	OrderOptionBad      Code = "SEARCH_ORDER_OPTION_BAD"
	ParamDup            Code = "SEARCH_PARAM_DUP"
	ParamNotFound       Code = "SEARCH_PARAM_NOT_FOUND"
	ParseArgs           Code = "SEARCH_PARSE_ARGS"
	PathBad             Code = "SEARCH_PATH_BAD"
	PropNotFound        Code = "SEARCH_PROP_NOT_FOUND"
	QueryBad            Code = "SEARCH_QUERY_BAD"
	ReducerNotFound     Code = "SEARCH_REDUCER_NOT_FOUND"
	Syntax              Code = "SEARCH_SYNTAX"
	ValueBad            Code = "SEARCH_VALUE_BAD"
	ValueNotFound       Code = "SEARCH_VALUE_NOT_FOUND"
)

// Error returns an Error with this code.
func (c Code) Error(message string) error { return Error(string(c) + " " + message) }

// Errorf formats an Error with this code.
func (c Code) Errorf(format string, args ...any) error { return c.Error(fmt.Sprintf(format, args...)) }
