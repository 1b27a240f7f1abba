package server_test

import (
	"fmt"
	"log"

	"github.com/understudy-db/understudy/server"
)

func ExampleStartCluster() {
	c, err := server.StartCluster(3, 1) // in a test, server.RunCluster(t, 3, 1) also registers Close
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Do("SET", "b", "kept"))
	fmt.Println(c.Do("MGET", "a", "b"))

	fmt.Println(c.MoveSlot(server.Slot("b"), c.Owner("a")), c.Failover(c.Owner("a")))
	fmt.Println(c.Do("GET", "b"))
	// Output:
	// OK <nil>
	// <nil> CROSSSLOT Keys in request don't hash to the same slot
	// <nil> <nil>
	// kept <nil>
}
