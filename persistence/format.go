package persistence

import (
	"fmt"
)

// A Version is a version of the RDB format.
type Version int

// The versions that are written, each the first to hold some kind of data.
const (
	VersionBase     Version = 11 // Redis 7.2; Valkey loads it too
	VersionFieldTTL Version = 12 // Redis 7.4: hash fields that expire
	VersionIDMP     Version = 13 // Redis 8.6: streams with idempotent producers
	VersionLatest   Version = 14 // Redis 8.8: arrays, stream entries released by XNACK

	// Valkey 9 numbers its format apart from Redis's, and gives type 22 its own meaning.
	versionValkey Version = 80
)

func (v Version) readable() bool { return 1 <= v && v <= VersionLatest || v == versionValkey }

// The byte that opens a record is a value's type or one of the opcodes below.
const (
	typeString          = 0
	typeList            = 1
	typeSet             = 2
	typeZsetText        = 3
	typeHash            = 4
	typeZset            = 5
	typeModuleDraft     = 6
	typeModule          = 7
	typeHashZipmap      = 9
	typeListZiplist     = 10
	typeSetIntset       = 11
	typeZsetZiplist     = 12
	typeHashZiplist     = 13
	typeListZiplists    = 14
	typeStream          = 15
	typeHashListpack    = 16
	typeZsetListpack    = 17
	typeListListpacks   = 18
	typeStreamCounted   = 19 // adds the counters behind a group's lag
	typeSetListpack     = 20
	typeStreamActive    = 21 // adds each consumer's active time
	typeHashValkeyTTL   = 22
	typeHashTTL         = 24
	typeHashListpackTTL = 25
	typeStreamIDMP      = 26 // adds idempotent producers
	typeStreamNack      = 27 // adds each group's released entries
	typeArray           = 28

	opKeyMeta   = 243
	opSlotInfo  = 244
	opFunction  = 245
	opModuleAux = 247
	opIdle      = 248
	opFrequency = 249
	opAux       = 250
	opResize    = 251
	opExpireMs  = 252
	opExpire    = 253
	opSelect    = 254
	opEnd       = 255
)

// The first byte of a length, past the 6-bit and 14-bit forms. The last four
// stand in place of a string's length and say how the string is held.
const (
	length32    = 0x80
	length64    = 0x81
	stringInt8  = 0xc0
	stringInt16 = 0xc1
	stringInt32 = 0xc2
	stringLZF   = 0xc3
)

// A FormatError says where and why input could not be loaded.
type FormatError struct {
	Offset int64
	Err    error
}

func (e *FormatError) Error() string { return fmt.Sprintf("offset %d: %v", e.Offset, e.Err) }

func (e *FormatError) Unwrap() error { return e.Err }
