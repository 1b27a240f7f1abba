package server

import (
	"fmt"
	"strings"
	"testing"
)

type loggedTest struct {
	*testing.T
	log string
}

func (l *loggedTest) Logf(format string, args ...any) { l.log += fmt.Sprintf(format, args...) }

func TestATestIsWarnedOnceOfWhatHasNoEffect(t *testing.T) {
	lone, cluster, lacking := &loggedTest{T: t}, &loggedTest{T: t}, Config("syslog-enabled", "yes")
	Run(lone, lacking)
	RunCluster(cluster, 3, 0, lacking)
	for _, log := range []string{lone.log, cluster.log} {
		if strings.Count(log, "no effect: 'syslog-enabled yes'") != 1 {
			t.Errorf("the test's log is %q", log)
		}
	}
}
