package zset

import (
	"cmp"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A geoSearch is a request of GEOSEARCH, GEORADIUS or one of their relatives.
type geoSearch struct {
	places *zset.Set // nil if the key is missing
	area   geo.Area
	unit   float64 // in metres
	origin geoOrigin
	shaped bool

	order    geo.Order // 0 for none
	count    int       // 0 for all
	anyCount bool

	withDistance, withHash, withPosition bool

	storing, storeDistance bool
	destination            []byte
}

// A geoOrigin is how the centre of a search is given.
type geoOrigin uint8

const (
	aroundPoint geoOrigin = iota + 1
	aroundMember
)

func (s *geoSearch) takeCentre(c *call, origin geoOrigin) {
	if s.origin = origin; origin == aroundPoint {
		s.area.Centre = takeGeoPoint(c)
	} else if member := c.Args.Bytes(); s.places != nil {
		score, found := s.places.Score(member)
		if s.area.Centre = geo.PointOf(score); !found {
			c.Args.Fail(engine.Error("ERR could not decode requested zset member"))
		}
	}
}

func (s *geoSearch) takeRadius(c *call) {
	radius := c.Args.FloatOr("ERR need numeric radius")
	if radius < 0 {
		c.Args.Fail(engine.Error("ERR radius cannot be negative"))
	}
	s.unit, s.shaped = takeGeoUnit(c), true
	s.area.Radius = radius * s.unit
}

func (s *geoSearch) takeBox(c *call) {
	width, height := c.Args.FloatOr("ERR need numeric width"), c.Args.FloatOr("ERR need numeric height")
	if width < 0 || height < 0 {
		c.Args.Fail(engine.Error("ERR height or width cannot be negative"))
	}
	s.unit, s.shaped = takeGeoUnit(c), true
	s.area.Box, s.area.Width, s.area.Height = true, width*s.unit, height*s.unit
}

// takeShared takes one of the options that every search has.
func (s *geoSearch) takeShared(c *call) bool {
	switch {
	case c.Args.Flag("WITHDIST"):
		s.withDistance = true
	case c.Args.Flag("WITHHASH"):
		s.withHash = true
	case c.Args.Flag("WITHCOORD"):
		s.withPosition = true
	case c.Args.Flag("ANY"):
		s.anyCount = true
	case c.Args.Flag("ASC"):
		s.order = geo.NearestFirst
	case c.Args.Flag("DESC"):
		s.order = geo.FarthestFirst
	case c.Args.Option("COUNT", 1):
		if s.count = c.Args.Int(); s.count <= 0 {
			c.Args.Fail(engine.Error("ERR COUNT must be > 0"))
		}
	default:
		return false
	}
	return true
}

// details counts what is listed with each member.
func (s *geoSearch) details() (n int) {
	for _, asked := range [...]bool{s.withDistance, s.withHash, s.withPosition} {
		if asked {
			n++
		}
	}
	return n
}

func (s *geoSearch) checkStoring(c *call, subject string) {
	if s.storing && s.details() > 0 {
		c.Args.Fail(engine.Error("ERR " + subject + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"))
	}
}

// GEORADIUS key longitude latitude radius unit [option ...], and GEORADIUSBYMEMBER key member radius unit [option ...]
func searchAround(c *call, origin geoOrigin) (err error) {
	var s geoSearch
	if s.places, err = sortedSets.Read(c, c.Args.Key()); err != nil {
		return err
	}
	if s.takeCentre(c, origin); origin == aroundMember && s.places == nil {
		c.Args.Take(2)
	} else {
		s.takeRadius(c)
	}
	for mayStore := c.Command.Flags&spec.Write != 0; c.Args.More(); {
		switch {
		case s.takeShared(c):
		case mayStore && c.Args.Option("STORE", 1):
			s.storing, s.storeDistance, s.destination = true, false, c.Args.Key()
		case mayStore && c.Args.Option("STOREDIST", 1):
			s.storing, s.storeDistance, s.destination = true, true, c.Args.Key()
		default:
			return engine.ErrSyntax
		}
	}
	s.checkStoring(c, "STORE option in GEORADIUS")
	return s.run(c, "georadiusstore")
}

// GEOSEARCH key FROMMEMBER member | FROMLONLAT longitude latitude BYRADIUS radius unit | BYBOX width height unit [option ...]
func geosearch(c *call) error { return searchArea(c, geoSearch{}) }

// GEOSEARCHSTORE destination source ... [STOREDIST]
func geosearchstore(c *call) error {
	return searchArea(c, geoSearch{storing: true, destination: c.Args.Key()})
}

func searchArea(c *call, s geoSearch) (err error) {
	if s.places, err = sortedSets.Read(c, c.Args.Key()); err != nil {
		return err
	}
	for c.Args.More() {
		switch {
		case s.takeShared(c):
		case s.storing && c.Args.Flag("STOREDIST"):
			s.storeDistance = true
		case s.origin != aroundPoint && c.Args.Option("FROMMEMBER", 1):
			s.takeCentre(c, aroundMember)
		case s.origin != aroundMember && c.Args.Option("FROMLONLAT", 2):
			s.takeCentre(c, aroundPoint)
		case !s.area.Box && c.Args.Option("BYRADIUS", 2):
			s.takeRadius(c)
		case (s.area.Box || !s.shaped) && c.Args.Option("BYBOX", 3):
			s.takeBox(c)
		default:
			return engine.ErrSyntax
		}
	}
	if s.checkStoring(c, "GEOSEARCHSTORE"); s.origin == 0 {
		c.Args.Fail(engine.Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Args.All()[0]))
	} else if !s.shaped {
		c.Args.Fail(engine.Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", c.Args.All()[0]))
	}
	return s.run(c, "geosearchstore")
}

func (s *geoSearch) run(c *call, event string) error {
	if s.anyCount && s.count == 0 {
		c.Args.Fail(engine.Error("ERR the ANY argument requires COUNT argument"))
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	matches := s.find(geoWorkspaceLocal.Of(c.Engine))
	if len(matches) > 0 {
		s.places.PrefetchPlaces(len(matches), func(i int) zset.Place { return matches[i].Place })
	}
	if !s.storing {
		return s.reply(c, matches)
	}
	size := 0
	for _, m := range matches {
		member, _ := s.places.AtPlace(m.Place)
		size += len(member) + scoredEntryCost
	}
	if err := c.Reserve(size); err != nil {
		return err
	}
	result := zset.Of(c.Env, len(matches), func(yield func([]byte, float64) bool) {
		for _, m := range matches {
			member, score := s.places.AtPlace(m.Place)
			if s.storeDistance {
				score = s.area.Centre.PreciseDistance(geo.PointOf(score)) / s.unit
			}
			if !yield(member, score) {
				return
			}
		}
	})
	return storeSortedSet(c, s.destination, result, event)
}

// geoWorkspace holds the results of a search, unless there are more than keptGeoMatches.
type geoWorkspace struct{ matches []geo.Match }

var geoWorkspaceLocal = engine.NewLocal[geoWorkspace]()

const keptGeoMatches = 1 << 16

func (s *geoSearch) find(room *geoWorkspace) []geo.Match {
	if s.places == nil {
		return nil
	}
	limit := 0
	if s.anyCount {
		limit = s.count
	}
	matches := geo.AppendWithin(room.matches, s.places, s.area, limit)
	if cap(matches) <= keptGeoMatches {
		room.matches = matches[:0]
	}
	if s.order == 0 && s.count > 0 && !s.anyCount {
		s.order = geo.NearestFirst
	}
	if s.order == 0 {
		return matches
	}
	return s.order.First(matches, cmp.Or(s.count, len(matches)))
}

func (s *geoSearch) reply(c *call, matches []geo.Match) error {
	details := s.details()
	c.Reply.Array(len(matches))
	for _, m := range matches {
		if details > 0 {
			c.Reply.Array(1 + details)
		}
		member, score := s.places.AtPlace(m.Place)
		c.Reply.Bulk(member)
		if s.withDistance {
			_ = replyDistance(c, m.Distance/s.unit)
		}
		if s.withHash {
			c.Reply.Int64(int64(score))
		}
		if s.withPosition {
			_ = replyPosition(c, score, true)
		}
	}
	return nil
}
