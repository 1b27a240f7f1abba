package command

import (
	"sync"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
)

// Table returns the one table that all servers share.
var Table = sync.OnceValue(func() *engine.Table {
	return engine.NewTable(Module())
})

// Module is all the commands.
func Module() engine.Module {
	return engine.Module{Types: persistence.CoreTypes, State: script.Functions{}, ExpireFields: expireFieldsActively, Families: []engine.Family{
		aclCommands,
		arrayCommands,
		authCommands,
		bitmapCommands,
		clientCommands,
		clusterCommands,
		commandCommands,
		configCommands,
		connectionCommands,
		counterCommands,
		databaseCommands,
		debugCommands,
		dumpCommands,
		expireCommands,
		functionCommands,
		geoCommands,
		hashCommands,
		hashExpireCommands,
		hashReadCommands,
		hotkeysCommands,
		hyperLogLogCommands,
		infoCommands,
		keyCommands,
		latencyCommands,
		lcsCommands,
		listCommands,
		listPopCommands,
		lolwutCommands,
		memoryCommands,
		moduleCommands,
		monitorCommands,
		objectCommands,
		persistenceCommands,
		pubsubCommands,
		replicationCommands,
		scanCommands,
		scriptCommands,
		sentinelCommands,
		setAlgebraCommands,
		setCommands,
		setStringCommands,
		slowlogCommands,
		sortCommands,
		sortedSetAlgebraCommands,
		sortedSetCommands,
		sortedSetPopCommands,
		sortedSetRangeCommands,
		streamCommands,
		stringCommands,
		testCommands,
		timeCommands,
		trackingCommands,
		transactionCommands,
		trimCommands,
		waitCommands,
	}}
}
