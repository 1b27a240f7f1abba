package timeseries_test

import (
	"testing"

	"github.com/understudy-db/understudy/server"
)

func TestMemoryUsageFollowsTheEncoding(t *testing.T) {
	s, usage := server.Run(t, server.Config("port", "0")), map[string]int64{}
	for _, encoding := range []string{"COMPRESSED", "UNCOMPRESSED"} {
		for i := range 1000 {
			if _, err := s.Do("TS.ADD", encoding, i, i, "ENCODING", encoding); err != nil {
				t.Fatal(err)
			}
		}
		info, _ := s.Do("TS.INFO", encoding)
		usage[encoding] = info.([]any)[3].(int64)
	}
	if usage["COMPRESSED"] > 5000 || usage["UNCOMPRESSED"] < 16000 {
		t.Errorf("1,000 samples take %v", usage)
	}
}
