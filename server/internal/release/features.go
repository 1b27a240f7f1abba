package release

import "github.com/understudy-db/understudy/server/internal/spec"

// A Feature is something that the latest release has and older ones lack. Its value is the release that brought it.
type Feature spec.Version

// In reports whether release v has the feature.
func (f Feature) In(v spec.Version) bool { return v >= spec.Version(f) }

// What 7.0 brought.
const (
	// SubcommandRows: a subcommand is looked up and checked before it is queued or run, and has its own ACL rules.
	SubcommandRows Feature = 7_00_00
	// Selectors also stands for what came with them in ACL rules: %R~ and %W~.
	Selectors Feature = 7_00_00
	// ClosedChannels: acl-pubsub-default is resetchannels unless it is set.
	ClosedChannels Feature = 7_00_00
	// SetNXWithGet: SET takes both.
	SetNXWithGet Feature = 7_00_00
	// UnitsInAnyCase: the geo commands take KM as well as km.
	UnitsInAnyCase Feature = 7_00_00
	// AutomaticSequence: XADD takes the ID ms-*.
	AutomaticSequence Feature = 7_00_00
	// ClaimsDropDeleted: XCLAIM and XAUTOCLAIM take a deleted entry off the pending list, instead of claiming it as a null.
	ClaimsDropDeleted Feature = 7_00_00
	// NewConsumerEvents: a read or claim that creates its consumer sends the event xgroup-createconsumer.
	NewConsumerEvents Feature = 7_00_00
	// ScriptFlags: a script may begin with a #!lua line.
	ScriptFlags Feature = 7_00_00
	// ScriptErrorCodes: a script's errors are tables, and keep their codes when it fails.
	ScriptErrorCodes Feature = 7_00_00
	// ScriptRESP3Strings: a script can return a big number or a verbatim string.
	ScriptRESP3Strings Feature = 7_00_00
	// ScriptsDrawOn: math.random does not start again with each script.
	ScriptsDrawOn Feature = 7_00_00
	// PlainQuotes: the error for an unknown command quotes with ' and not with `.
	PlainQuotes Feature = 7_00_00
	// ManyParameters: CONFIG SET takes several, and has one error for them all.
	ManyParameters Feature = 7_00_00
)

// What 7.2 brought.
const (
	// ShortestDoubles: a double has only the digits that it needs. Before, it had seventeen; see SeventeenDigits.
	ShortestDoubles Feature = 7_02_00
	// SetListpacks: a small set is a listpack, and so keeps its members in the order that they were added.
	SetListpacks Feature = 7_02_00
	// IdleConsumers: a read or claim that finds nothing still creates its consumer, and counts as its being seen.
	IdleConsumers Feature = 7_02_00
)

// What 7.4 brought.
const (
	// ScanWithoutValues: the scans know NOVALUES.
	ScanWithoutValues Feature = 7_04_00
	// ReadLastEntry: XREAD knows the ID +.
	ReadLastEntry Feature = 7_04_00
	// BlockOptionInScripts: a script may give XREAD or XREADGROUP the option BLOCK, which it ignores.
	BlockOptionInScripts Feature = 7_04_00
	// SortPatternsInCluster: SORT takes BY and GET patterns that keep to the key's slot.
	SortPatternsInCluster Feature = 7_04_00
)

// What 8.x brought. No 8.2 or 8.4 was at hand, so what 8.6 has, 8.0 lacks and no release note mentions is put at 8.6.
const (
	// Modules: the server comes with JSON, search and the others.
	Modules Feature = Feature(spec.Bundling)
	// StrictSortNumbers: SORT refuses an empty element, and one with a space before its number or a NUL after it.
	StrictSortNumbers Feature = 8_00_00
	// OptionsAfterFields: the options of HEXPIRE, HGETEX and their kin come in any order.
	OptionsAfterFields Feature = 8_06_00
)

// A LuaName is a field of one of Lua's global tables, or a global itself if Table is empty.
type LuaName struct{ Table, Name string }

// LuaNamesAfter lists what scripts have gained since release v.
func LuaNamesAfter(v spec.Version) (names []LuaName) {
	if v < 7_00_00 {
		names = append(names, LuaName{"redis", "acl_check_cmd"}, LuaName{"redis", "REDIS_VERSION"}, LuaName{"redis", "REDIS_VERSION_NUM"})
	}
	if v < 7_04_00 {
		names = append(names, LuaName{"", "os"})
	}
	if v < 8_04_00 {
		names = append(names, LuaName{"cjson", "decode_array_with_array_mt"})
	}
	return names
}
