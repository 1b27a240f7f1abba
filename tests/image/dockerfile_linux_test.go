package image

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/require"
)

const (
	checkout = "../.."
	path     = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" // Docker's default
)

// An image is what the Dockerfile's last stage makes.
type image struct {
	root, workdir string
	entrypoint    []string
}

func must(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = checkout, append(os.Environ(), "TARGETOS=linux", "TARGETARCH="+runtime.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
}

// build follows the Dockerfile. The first stage runs in the checkout, with a temporary folder for /out.
// An instruction that it does not know fails the test, so that the two cannot drift apart.
func build(t *testing.T) *image {
	text, err := os.ReadFile(filepath.Join(checkout, "Dockerfile"))
	require.NoError(t, err)
	im, out := new(image), strings.NewReplacer("/out/", t.TempDir()+"/")
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", "")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		base, isDebian := strings.CutPrefix(rest, "debian:")
		switch {
		case instruction == "FROM" && isDebian:
			im.root = filepath.Join(t.TempDir(), "root")
			must(t, "mmdebstrap", "--variant=minbase", strings.TrimSuffix(base, "-slim"), im.root, mirror(t))
		case instruction == "RUN" && im.root == "":
			must(t, "sh", "-c", out.Replace(rest))
		case im.root == "", instruction == "", instruction == "#", instruction == "EXPOSE", instruction == "VOLUME":
		case instruction == "RUN":
			must(t, "chroot", im.root, "sh", "-c", rest)
		case instruction == "COPY":
			words := strings.Fields(out.Replace(strings.TrimPrefix(rest, "--from=build")))
			words[len(words)-1] = im.root + words[len(words)-1]
			must(t, append([]string{"cp", "-R"}, words...)...)
		case instruction == "WORKDIR":
			im.workdir = rest
		case instruction == "ENTRYPOINT":
			require.NoError(t, json.Unmarshal([]byte(rest), &im.entrypoint))
		default:
			t.Fatalf("this test must learn to follow: %s", line)
		}
	}
	return im
}

// mirror is the first of this machine's own, as for tests/from-debian.
func mirror(t *testing.T) string {
	sources, err := os.ReadFile("/etc/apt/sources.list.d/debian.sources")
	require.NoError(t, err)
	_, uris, _ := strings.Cut(string(sources), "URIs:")
	return strings.Fields(uris)[0]
}
