package server_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/server"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleServer_Snapshot() {
	s, err := server.Start()
	must(err)
	defer s.Close()

	fmt.Println(s.Do("SET", "stock", 10))
	must(s.Snapshot("seeded"))
	fmt.Println(s.Do("DECR", "stock"))
	must(s.Restore("seeded"))
	fmt.Println(s.Do("GET", "stock"))

	fork, err := s.Fork("seeded") // on a port of its own; it closes with s
	must(err)
	must(s.Reset())
	fmt.Print(s.Show("*"), fork.Show("*"))
	// Output:
	// OK <nil>
	// 9 <nil>
	// 10 <nil>
	// no keys
	// db 0
	//   stock (string) 10
}

func ExampleServer_Inject() {
	s, err := server.Start(server.Record())
	must(err)
	defer s.Close()
	client := redis.NewClient(&redis.Options{Addr: s.Addr(), Dialer: s.Dial})
	defer func() { _ = client.Close() }()

	must(s.Inject(server.Fault{Error: "LOADING", Command: "SET", Count: 1}))
	fmt.Println(client.Set(context.Background(), "k", "v", 0))
	for _, command := range s.Commands() {
		if command.Args[0] == "set" {
			fmt.Println(command)
		}
	}
	// Output:
	// set k v: OK
	// set k v -> "LOADING Redis is loading the dataset in memory"
	// set k v
}

func ExampleServer_AwaitBlocked() {
	s, err := server.Start()
	must(err)
	defer s.Close()

	go func() {
		must(s.AwaitBlocked("jobs", 1, time.Minute))
		s.Advance(time.Hour)
	}()
	fmt.Println(s.Do("BLPOP", "jobs", 3600))
	// Output: <nil> <nil>
}
