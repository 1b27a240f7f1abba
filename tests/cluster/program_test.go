package cluster

import (
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
)

func TestSubcommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	binary := process.Build(t)
	for flags, pattern := range map[string]string{
		"":                        `^(127\.0\.0\.1:\d+[,\n]){3}$`,
		"--shards 2 --replicas 1": `^(127\.0\.0\.1:\d+[,\n]){4}$`,
		"--shards many":           `--shards needs a number`,
		"--shards 0":              `needs 1 or more shards`,
	} {
		args := append(strings.Fields("cluster "+flags), "--", "sh", "-c", "echo $REDIS_CLUSTER_NODES")
		if out, err := exec.Command(binary, args...).CombinedOutput(); !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("%q printed %q, %v", flags, out, err)
		}
	}
}
