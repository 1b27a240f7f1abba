package pubsub

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/server/internal/engine"
)

func TestHubAgainstSlices(t *testing.T) {
	const seed = 1
	rng := rand.New(rand.NewPCG(seed, 0))
	var hub Hub
	var subs [5]Subscriptions
	var clients [len(subs)]engine.Client
	var model [kinds][4][]*engine.Client
	for step := range 5000 {
		i, k, topic := rng.IntN(len(subs)), Kind(rng.IntN(int(kinds))), rng.IntN(4)
		who := &clients[i]
		isWho := func(s *engine.Client) bool { return s == who }
		switch op := rng.IntN(20); {
		case op == 0:
			hub.UnsubscribeAll(&subs[i])
			for k := range model {
				for topic := range model[k] {
					model[k][topic] = slices.DeleteFunc(model[k][topic], isWho)
				}
			}
		case op < 10:
			hub.Unsubscribe(&subs[i], k, []byte{byte(topic)})
			model[k][topic] = slices.DeleteFunc(model[k][topic], isWho)
		default:
			if hub.Subscribe(who, &subs[i], k, []byte{byte(topic)}); !slices.Contains(model[k][topic], who) {
				model[k][topic] = append(model[k][topic], who)
			}
		}
		live, own := 0, 0
		for topic, want := range model[k] {
			var got []*engine.Client
			if found := hub.Find(k, []byte{byte(topic)}); found != nil {
				got = slices.Collect(found.Subscribers())
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: got %v, want %v", seed, step, got, want)
			}
			live += min(len(want), 1)
			if slices.Contains(want, who) {
				own++
			}
		}
		if hub.Len(k) != live || subs[i].Len(k) != own {
			t.Fatalf("seed %d, step %d: counts are %d and %d, want %d and %d", seed, step, hub.Len(k), subs[i].Len(k), live, own)
		}
	}
}

func TestAnnounce(t *testing.T) {
	var a Announcer
	var got []string
	e := &Event{DB: 9, Name: "hset", Key: []byte("h"), Subkeys: [][]byte{[]byte("f"), []byte("g,2")}}
	a.Announce(^Feeds(0), e, func(channel, message []byte) { got = append(got, string(channel)+" "+string(message)) })
	want := []string{
		"__keyspace@9__:h hset", "__keyevent@9__:hset h",
		"__subkeyspace@9__:h hset|1:f,3:g,2", "__subkeyevent@9__:hset 1:h|1:f,3:g,2",
		"__subkeyspaceitem@9__:h\nf hset", "__subkeyspaceitem@9__:h\ng,2 hset", "__subkeyspaceevent@9__:hset|h 1:f,3:g,2",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if n := testing.AllocsPerRun(5, func() { a.Announce(^Feeds(0), e, func(_, _ []byte) {}) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
