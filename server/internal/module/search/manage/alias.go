package manage

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

var (
	errTargetIsAlias = failure.Error(failure.IndexNotFound + " Unknown index name (or name is an alias itself)")
	errAliasIsIndex  = failure.Error(failure.IndexNotFound + " Alias does not belong to provided spec")
)

// aliasTarget reads the arguments "alias index".
func aliasTarget(c *call) (alias, name []byte, err error) {
	alias, name = c.Args.Bytes(), c.Args.Bytes()
	switch _, err = catalog.Lookup(c, name); {
	case err == nil && c.Args.More():
		err = innerArityError(c)
	case err != nil && err != catalog.ErrNoPermission && lenient(c):
		err = errTargetIsAlias
	}
	return alias, name, err
}

// FT.ALIASADD alias index
func aliasAdd(c *call) error {
	alias, name, err := aliasTarget(c)
	if err != nil {
		return err
	}
	k := catalog.Of(c.Engine)
	switch ix, old := k.Named(name), k.Aliased(alias); {
	case ix == nil:
		return errTargetIsAlias
	case k.Named(alias) != nil:
		return failure.AliasConflict.Error("Alias conflicts with an existing index name")
	case old == nil:
		k.SetAlias(alias, ix)
	case old != ix || !lenient(c):
		return failure.IndexExists.Error("Alias already exists")
	}
	return redefined(c, "FT._ALIASADDIFNX")
}

// FT.ALIASUPDATE alias index
func aliasUpdate(c *call) error {
	alias, name, err := aliasTarget(c)
	if err != nil {
		return err
	}
	k := catalog.Of(c.Engine)
	switch _, err := catalog.Lookup(c, alias); {
	case err == catalog.ErrNoPermission:
		return err
	case k.Named(alias) != nil:
		return errAliasIsIndex
	case k.Named(name) == nil:
		return errTargetIsAlias
	}
	k.SetAlias(alias, k.Named(name))
	return redefined(c, "FT.ALIASUPDATE")
}

// FT.ALIASDEL alias
func aliasDel(c *call) error {
	alias, k := c.Args.Bytes(), catalog.Of(c.Engine)
	switch _, err := catalog.Lookup(c, alias); {
	case c.Args.More():
		return innerArityError(c)
	case err == catalog.ErrNoPermission:
		return err
	case err != nil && lenient(c):
		return c.Reply.OK()
	case err != nil:
		return engine.Error("Alias does not exist")
	case k.Named(alias) != nil:
		return errAliasIsIndex
	}
	k.SetAlias(alias, nil)
	return redefined(c, "FT._ALIASDELIFX")
}
