// Asynq adds JOBS tasks one by one while a worker runs them, on the server at PORT. tests/race/queues times it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/hibiken/asynq"
)

func main() {
	if err := run(asynq.RedisClientOpt{Addr: "127.0.0.1:" + os.Getenv("PORT")}); err != nil {
		log.Fatal(err)
	}
}

func run(redis asynq.RedisClientOpt) error {
	jobs, err := strconv.Atoi(os.Getenv("JOBS"))
	if err != nil {
		return err
	}
	ran := make(chan struct{}, jobs)
	// By default a worker that has caught up sleeps for a second.
	worker := asynq.NewServer(redis, asynq.Config{Concurrency: 10, TaskCheckInterval: 20 * time.Millisecond, LogLevel: asynq.WarnLevel})
	if err := worker.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
		ran <- struct{}{}
		return nil
	})); err != nil {
		return err
	}
	client := asynq.NewClient(redis)
	for n := range jobs {
		payload := fmt.Appendf(nil, `{"to":"user%d@example.com","template":"welcome","n":%d}`, n, n)
		if _, err := client.Enqueue(asynq.NewTask("email", payload)); err != nil {
			return err
		}
	}
	for range jobs {
		<-ran
	}
	worker.Shutdown()
	info, err := asynq.NewInspector(redis).GetQueueInfo("default")
	if err == nil && (info.ProcessedTotal != jobs || info.Size != 0) {
		err = fmt.Errorf("%d of %d tasks were processed, and %d are left", info.ProcessedTotal, jobs, info.Size)
	}
	return err
}
