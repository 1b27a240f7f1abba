package image

import (
	"flag"
	"strings"
	"testing"
)

var wanted = flag.Bool("image", false, "make the image's root file system, and test it")

const cli = "redis-cli -h " + outside + " "

func TestImage(t *testing.T) {
	if !*wanted {
		t.Skip("pass -image")
	}
	im := build(t)
	for name, test := range map[string]func(*testing.T, *image){
		"ways to start":  testWaysToStart,
		"other commands": testOtherCommands,
		"groups":         testGroups,
		"owners":         testOwners,
		"users":          testUsers,
	} {
		t.Run(name, func(t *testing.T) {
			im.prepare(t, "find /data -mindepth 1 -delete && stat -c 'chown %u:%g /data; chmod %a /data' /data >/tmp/undo")
			defer im.prepare(t, "sh /tmp/undo")
			test(t, im)
		})
	}
}

// prepare changes the files, as mounting some would.
func (im *image) prepare(t *testing.T, line string) {
	t.Helper()
	must(t, "chroot", im.root, "sh", "-c", line)
}

func testWaysToStart(t *testing.T, im *image) {
	im.prepare(t, "echo 'hz 33' | tee /tmp/redis.conf >/tmp/settings && chmod 755 /tmp/redis.conf")
	for args, hz := range map[string]string{
		"":                                      "10",
		"--hz|33":                               "33",
		"redis-server":                          "10",
		"redis-server|--appendonly|yes|--hz|33": "33",
		"/usr/local/bin/redis-server|--hz 33":   "33",
		"redis-server|/tmp/redis.conf":          "33",
		"/tmp/redis.conf|--save|":               "33",
		"/tmp/settings":                         "33",
		"understudy|--hz|33":                    "33",
		"sh|-c|exec redis-server --hz $HZ":      "33",
	} {
		var words []string
		if args != "" {
			words = strings.Split(args, "|")
		}
		c := im.run(t, options{env: []string{"HZ=33", "REDIS_ARGS=--enable-test-command yes"}}, words...)
		c.expect("redis-cli ping", "PONG")
		c.expect(cli+"config get hz", "hz "+hz)
		c.expect(cli+"test reset", "OK")
		c.expectUser("65534")
		c.stop()
	}
	c := im.run(t, options{}, "--port", "7000")
	c.expect("redis-cli ping 2>/dev/null || echo unhealthy", "unhealthy")
}

func testOtherCommands(t *testing.T, im *image) {
	for args, want := range map[string]string{
		"--version":                             "Redis server v=",
		"redis-server -v":                       "Redis server v=",
		"--help":                                "TEST HELP",
		"help cluster":                          "--shards",
		"redis-cli --version":                   "redis-cli ",
		"run -- printenv REDIS_URL":             "redis://127.0.0.1:",
		"redis-sentinel /etc/sentinel.conf":     "use 'understudy sentinel'",
		"/missing.conf":                         "can't open config file",
		"cat /usr/share/doc/understudy/LICENSE": "Understudy",
		"ls /usr/share/doc/understudy/notices":  "github.com",
	} {
		im.run(t, options{}, strings.Fields(args)...).expectLog(want)
	}
}

func testGroups(t *testing.T, im *image) {
	c := im.run(t, options{env: []string{"REDIS_ARGS=--enable-test-command yes"}}, "cluster")
	c.expect(cli+"-c set a 1", "OK")
	c.expect(cli+"test reset", "OK")
	c.stop()
	c = im.run(t, options{}, "sentinel", "--replica-announce-ip", outside)
	c.expect(cli+"-p $("+cli+"-p 26379 sentinel get-master-addr-by-name mymaster | tail -1) set a 1", "OK")
	c.stop()
}

func testOwners(t *testing.T, im *image) {
	c := im.run(t, options{env: []string{"SKIP_DROP_PRIVS=1"}}, "--appendonly", "yes")
	c.expectUser("0")
	c.expect("redis-cli incr starts", "1")
	c.stop()

	im.prepare(t, "cd /data && touch notes /etc/secret && ln -sf /etc/secret link.rdb && chown 0:0 . && chmod -R go= .")
	c = im.run(t, options{env: []string{"SKIP_FIX_PERMS=1"}}, "--version")
	c.expectLog("cannot write to /data")
	c = im.run(t, options{}, "--appendonly", "yes")
	c.expectUser("65534")
	c.expect("redis-cli incr starts; redis-cli save; stat -c %u notes /etc/secret", "2 OK 0 0")
	c.stop()

	im.prepare(t, "chown -R 999:999 /data")
	c = im.run(t, options{}, "--appendonly", "yes")
	c.expectUser("999")
	c.expect("redis-cli incr starts; redis-cli save; stat -c %u .", "3 OK 999")
	c.stop()
}

func testUsers(t *testing.T, im *image) {
	c := im.run(t, options{user: "1234"})
	c.expectUser("1234")
	c.expect("redis-cli save", "OK")
	c.stop()

	c = im.run(t, options{capDrop: true})
	c.expectLog("running as root")
	c.expect("redis-cli save", "OK")
	c.stop()

	im.prepare(t, "chown 0:0 /data && chmod 755 /data")
	c = im.run(t, options{user: "1234"}, "--save", "")
	c.expectLog("user 1234 cannot write to /data")
	c.expect("redis-cli set k v", "OK")
	c.stop()
}
