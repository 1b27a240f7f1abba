package server_test

import (
	"fmt"
	"log"

	"github.com/understudy-db/understudy/server"
)

func ExampleLoad() {
	s, err := server.Start(server.Load("../persistence/testdata/redis-7.2.rdb"))
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.Do("SMEMBERS", "set:int16"))
	// Output: [-1 2 3] <nil>
}
