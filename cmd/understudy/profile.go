//go:build profile

package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"time"
)

// A build with the tag "profile" keeps writing CPU profiles to the folder in UNDERSTUDY_PROFILES, in
// short pieces because benchmarks end it without warning. tests/race/profile makes default.pgo from them.
func init() {
	go func() {
		for {
			path := filepath.Join(os.Getenv("UNDERSTUDY_PROFILES"), strconv.FormatInt(time.Now().UnixNano(), 10))
			f, err := os.Create(path)
			if err == nil {
				runtime.SetCPUProfileRate(1000) // at the usual rate, chance decides which short calls count as hot
				err = pprof.StartCPUProfile(f)
			}
			if err != nil {
				log.Fatal(err)
			}
			time.Sleep(time.Second)
			pprof.StopCPUProfile()
			if f.Close() != nil || os.Rename(path, path+".pprof") != nil {
				log.Fatal("cannot finish ", path)
			}
		}
	}()
}
