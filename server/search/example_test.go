package search_test

import (
	"fmt"
	"log"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
)

func Example() {
	s, err := server.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.Do("FT.CREATE", "books", "SCHEMA", "title", "TEXT"))
	fmt.Println(s.Do("HSET", "book:1", "title", "Running for beginners"))
	fmt.Println(s.Do("FT.SEARCH", "books", "runs", "NOCONTENT"))
	// Output:
	// OK <nil>
	// 1 <nil>
	// [1 book:1] <nil>
}
