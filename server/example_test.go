package server_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/server"
)

func ExampleStart() {
	s, err := server.Start() // in a test, server.Run(t) also arranges for Close
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	client := redis.NewClient(&redis.Options{Addr: s.Addr()})
	defer func() { _ = client.Close() }()
	fmt.Println(client.Ping(context.Background()))
	// Output: ping: PONG
}

func ExampleConfig() {
	s, err := server.Start(server.Config("databases", "2"))
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	fmt.Println(s.Do("SELECT", 2))
	// Output: <nil> ERR DB index is out of range
}

func ExampleServer_Dial() {
	s, err := server.Start(server.Config("port", "0")) // no socket at all
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	client := redis.NewClient(&redis.Options{Addr: s.Addr(), Dialer: s.Dial})
	defer func() { _ = client.Close() }()
	fmt.Println(client.Incr(context.Background(), "visits").Val())
	// Output: 1
}

func ExampleServer_Do() {
	s, err := server.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	fmt.Println(s.Do("MSET", "a", 1, "b", 2.5))
	fmt.Println(s.Do("MGET", "a", "b", "c"))
	fmt.Println(s.Do("INCR", "b"))
	// Output:
	// OK <nil>
	// [1 2.5 <nil>] <nil>
	// <nil> ERR value is not an integer or out of range
}

func ExampleServer_Advance() {
	s, err := server.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	fmt.Println(s.Do("SET", "token", "x", "EX", 60))
	s.Advance(61 * time.Second)
	fmt.Println(s.Do("EXISTS", "token"))
	// Output:
	// OK <nil>
	// 0 <nil>
}
