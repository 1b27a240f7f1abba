package zset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var geoCommands = engine.Family{Group: "geo", ACL: spec.ACLGeo, Commands: []engine.Command{
	{Name: "geoadd", Arity: -5, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 3_02_00, Run: geoadd,
		Syntax:  "key [condition<NX|XX>@6.2] [CH/change@6.2] data(longitude:float latitude:float member)...",
		Summary: "Adds places to a sorted set, or moves them."},
	{Name: "geopos", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 3_02_00, Run: geopos,
		Syntax: "key [member...]", Summary: "Tells the longitude and latitude of places."},
	{Name: "geohash", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 3_02_00, Run: geohash,
		Syntax: "key [member...]", Summary: "Tells the geohash strings of places."},
	{Name: "geodist", Arity: -4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 3_02_00, Run: geodist,
		Syntax: "key member1 member2 [unit<M|KM|FT|MI>]", Summary: "Tells how far apart two places are."},
	{Name: "geosearch", Arity: -7, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 6_02_00, Run: geosearch,
		Syntax:  "key from<FROMMEMBER=member|FROMLONLAT=fromlonlat(longitude:float latitude:float)> by<circle(BYRADIUS=radius:float unit<M|KM|FT|MI>)|box(BYBOX=width:float height:float unit<M|KM|FT|MI>)> [order<ASC|DESC>] [count-block(COUNT=count:int [ANY])] [WITHCOORD] [WITHDIST] [WITHHASH]",
		Summary: "Lists the places in a circle or a box."},
	{Name: "geosearchstore", Arity: -8, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyAt(2, spec.RO|spec.Access)), Since: 6_02_00, Run: geosearchstore,
		Syntax:  "destination:key source:key1 from<FROMMEMBER=member|FROMLONLAT=fromlonlat(longitude:float latitude:float)> by<circle(BYRADIUS=radius:float unit<M|KM|FT|MI>)|box(BYBOX=width:float height:float unit<M|KM|FT|MI>)> [order<ASC|DESC>] [count-block(COUNT=count:int [ANY])] [STOREDIST]",
		Summary: "Stores the places in a circle or a box."},
	{Name: "georadius", Arity: -6, Flags: spec.Write | spec.DenyOOM | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access).And(spec.KeyAfter("STORE", 6, spec.OW|spec.Update)).And(spec.KeyAfter("STOREDIST", 6, spec.OW|spec.Update)), Since: 3_02_00, Run: handler.RunWith(searchAround, aroundPoint),
		Syntax:  "key longitude:float latitude:float radius:float unit<M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [count-block(COUNT=count:int [ANY@6.2])] [order<ASC|DESC>] [store<STORE=storekey/key:key1|STOREDIST=storedistkey/key:key2>]",
		Summary: "Lists or stores the places near a point."},
	{Name: "georadius_ro", Arity: -6, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 3_02_10, Run: handler.RunWith(searchAround, aroundPoint),
		Syntax:  "key longitude:float latitude:float radius:float unit<M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [count-block(COUNT=count:int [ANY@6.2])] [order<ASC|DESC>]",
		Summary: "Lists the places near a point."},
	{Name: "georadiusbymember", Arity: -5, Flags: spec.Write | spec.DenyOOM | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access).And(spec.KeyAfter("STORE", 5, spec.OW|spec.Update)).And(spec.KeyAfter("STOREDIST", 5, spec.OW|spec.Update)), Since: 3_02_00, Run: handler.RunWith(searchAround, aroundMember),
		Syntax:  "key member radius:float unit<M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [count-block(COUNT=count:int [ANY])] [order<ASC|DESC>] [store<STORE=storekey/key:key1|STOREDIST=storedistkey/key:key2>]",
		Summary: "Lists or stores the places near another."},
	{Name: "georadiusbymember_ro", Arity: -5, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 3_02_10, Run: handler.RunWith(searchAround, aroundMember),
		Syntax:  "key member radius:float unit<M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [count-block(COUNT=count:int [ANY])] [order<ASC|DESC>]",
		Summary: "Lists the places near another."},
}}

func takeGeoPoint(c *call) geo.Point {
	p := geo.Point{Lon: c.Args.Float(), Lat: c.Args.Float()}
	if !p.Valid() {
		pair := strings.NewReplacer("+Inf", "inf", "Inf", "inf").Replace(fmt.Sprintf("%f,%f", p.Lon, p.Lat))
		c.Args.Fail(engine.Error("ERR invalid longitude,latitude pair " + pair))
	}
	return p
}

// takeGeoUnit gives a unit's length in metres.
func takeGeoUnit(c *call) float64 {
	switch unit := c.Args.Bytes(); {
	case c.Lacks(release.UnitsInAnyCase) && !slices.Contains([]string{"m", "km", "ft", "mi"}, string(unit)):
		c.Args.Fail(engine.Error("ERR unsupported unit provided. please use m, km, ft, mi"))
	case engine.EqualFold(unit, "KM"):
		return 1000
	case engine.EqualFold(unit, "FT"):
		return 0.3048
	case engine.EqualFold(unit, "MI"):
		return 1609.34
	case !engine.EqualFold(unit, "M"):
		c.Args.Fail(engine.Error("ERR unsupported unit provided. please use M, KM, FT, MI"))
	}
	return 1
}

// GEOADD key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]
func geoadd(c *call) error {
	key := c.Args.Key()
	var u scoreUpdate
	for u.takeShared(c) {
	}
	if c.Args.Len() == 0 || c.Args.Len()%3 != 0 || u.onlyNew && u.onlyOld {
		return engine.ErrSyntax
	}
	options, places := c.Args.All()[2:c.Args.Pos()], make([]scoredMember, 0, 16)
	for c.Args.More() {
		places = append(places, scoredMember{score: takeGeoPoint(c).Score(), member: c.Args.Bytes()})
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if err := u.run(c, key, places); err != nil || u.added+u.changed == 0 {
		return err
	}
	effect := c.Propagate("ZADD").Bytes(key).All(options)
	for _, place := range places {
		effect.Double(place.score).Bytes(place.member)
	}
	return nil
}

// GEOPOS key [member ...]
func geopos(c *call) error { return replyForEachScore(c, replyPosition) }

func replyPosition(c *call, score float64, found bool) error {
	if !found {
		return c.Reply.NullArray()
	}
	p := geo.PointOf(score)
	c.Reply.Array(2)
	c.Reply.Double(p.Lon)
	return c.Reply.Double(p.Lat)
}

// GEOHASH key [member ...]
func geohash(c *call) error {
	return replyForEachScore(c, func(c *call, score float64, found bool) error {
		text := geo.PointOf(score).Geohash()
		return c.Reply.BulkOrNull(text[:], found)
	})
}

// GEODIST key member1 member2 [M | KM | FT | MI]
func geodist(c *call) error {
	key, first, second, unit := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes(), 1.0
	if c.Args.Len() == 1 {
		unit = takeGeoUnit(c)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	z, err := readSortedSet(c, key)
	if err != nil {
		return err
	}
	from, foundFirst := z.Score(first)
	to, foundSecond := z.Score(second)
	if !foundFirst || !foundSecond {
		return c.Reply.Null()
	}
	return replyDistance(c, geo.PointOf(from).Distance(geo.PointOf(to))/unit)
}

// replyDistance writes a string with four decimal places.
func replyDistance(c *call, distance float64) error {
	const scale = 10_000
	var room [24]byte
	n := int64(math.RoundToEven(distance * scale))
	text := decimal.AppendInt(decimal.AppendInt(room[:0], n/scale), scale+n%scale)
	text[len(text)-len(".0000")] = '.' // over the 1 that kept the zeros in place
	return c.Reply.Bulk(text)
}
