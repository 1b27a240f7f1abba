package scripts

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var (
	programs = flag.Int("programs", 1000, "how many programs of each kind to compare")
	seed     = flag.Uint64("seed", 1, "what the programs are drawn from")
)

func dial(t testing.TB, s *server.Server) *wire.Conn { return wire.InMemory(t, s.Dial) }

// outcome runs a program. The sign of a NaN is left out, since it depends on the processor.
func outcome(t *testing.T, c *wire.Conn, program string) string {
	reply, err := c.Do("EVAL", program, "0")
	if err != nil {
		t.Fatalf("%v, running:\n%s", err, program)
	}
	return strings.ReplaceAll(reply.String(), "-nan", "nan")
}

func TestRandomProgramsAgreeWithRedis(t *testing.T) {
	redis, ours := process.Redis(t).Dial(t), dial(t, server.Run(t))
	for name, generate := range map[string]func(*rand.Rand) string{
		"language": languageProgram, "libraries": libraryProgram, "syntax errors": brokenProgram,
		"table order": orderProgram, "weak tables": weakProgram,
	} {
		t.Run(name, func(t *testing.T) {
			differences, completed := 0, 0
			for i := 0; i < *programs && differences < 10; i++ {
				body := generate(rand.New(rand.NewPCG(*seed, uint64(i))))
				program := prelude + body + "\nreturn out"
				if i%20 == 0 {
					redis.Must(t, "SCRIPT", "FLUSH") // or each of its collections walks 500 cached scripts
				}
				want := outcome(t, redis, program)
				if got := outcome(t, ours, program); got != want {
					differences++
					t.Errorf("seed %d, program %d, from line %d:\n%s\n got: %s\nwant: %s", *seed, i, strings.Count(prelude, "\n")+1, body, got, want)
				}
				if strings.HasPrefix(want, "[") {
					completed++
				}
			}
			if differences == 0 && completed < *programs*3/4 {
				t.Errorf("only %d of %d programs ran to their end, so the generator is at fault", completed, *programs)
			}
		})
	}
}
