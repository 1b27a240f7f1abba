package packages

import (
	"os"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
)

func TestNode(t *testing.T) {
	p := newProject(t, "node", "node", "npm", "npx")
	if _, err := os.Stat("node/node_modules"); err != nil {
		process.Missing(t, "the test runners are not installed; tests/packages/install installs them")
	}
	// Offline and with an empty cache, npm can take nothing but the built files.
	p = p.in(".", "npm_config_offline=true", "npm_config_cache="+t.TempDir())
	p.run(t, p.documented(t, "npm install"))
	p.run(t, "npm ci --dry-run")
	nodeTest := p.documented(t, "node --import")

	t.Run("contents", func(t *testing.T) {
		hasNotices(t, only(t, p.dir, "node_modules/understudy-db-*/understudy"))
		only(t, p.dir, "node_modules/understudy-db-*/LICENSE")
		only(t, p.dir, "node_modules/understudy-db/LICENSE")
		if manifest := read(t, p.dir+"/node_modules/understudy-db/package.json"); strings.Contains(manifest, `"scripts"`) {
			t.Errorf("the package has scripts:\n%s", manifest)
		}
		p.exits(t, 7, `npx understudy run -- sh -c 'echo $REDIS_URL; exit 7'`, "^redis://")
		p.run(t, "npx tsc --noEmit --strict --module nodenext library/types.mts")
	})
	t.Run("Jest", func(t *testing.T) {
		p := p.in("jest", "NODE_OPTIONS=--experimental-vm-modules")
		p.copyExamples(t, "jest.config.js", "lock.test.js")
		p.run(t, "npx jest --config jest.config.js --testTimeout 120000 --maxWorkers 2", "Suites: +4 passed")
		p.run(t, "npx jest --config jest.config.js --testTimeout 120000 --runInBand --detectOpenHandles lock isolation", `Suites: +2 passed`)
	})
	t.Run("Vitest", func(t *testing.T) {
		p := p.in("vitest")
		p.copyExamples(t, "vitest.config.mjs", "reminder.test.mjs")
		for _, mode := range []string{"", "--pool threads", "--no-isolate"} {
			p.run(t, "../node_modules/.bin/vitest run --testTimeout 120000 --maxWorkers 2 "+mode, "Files +4 passed")
		}
	})
	t.Run("node:test", func(t *testing.T) {
		p := p.in("node-test")
		p.copyExamples(t, "jobs.test.mjs")
		p.run(t, nodeTest+" --test-concurrency 2", "pass 1[0-9]")
		p.run(t, strings.TrimSuffix(nodeTest, "--test")+"--test-name-pattern failover jobs.test.mjs", `pass 1\n`)
		p.in(".", "UNDERSTUDY_ARGS=cluster --shards 2").run(t,
			`node --import understudy-db/node-test -p process.env.REDIS_CLUSTER_NODES`, `:\d+,[^,]+\n`)
	})
	t.Run("failures", func(t *testing.T) {
		p := p.in("failing")
		p.copyExamples(t, "jest.config.js", "vitest.config.mjs")
		for _, line := range []string{"npx jest --config jest.config.js", "../node_modules/.bin/vitest run --globals", nodeTest} {
			p.explainsFailures(t, line, 1)
		}
	})
	t.Run("library", func(t *testing.T) {
		p := p.in("library")
		p.copyExamples(t, "alone.mjs")
		p.run(t, "node --test", "pass [1-9]")
		p.run(t, "node alone.mjs", "^redis://")
		p.killLeavesNothing(t, `node -e 'require("understudy-db").start().then(s => { console.log(s.port); setInterval(() => {}, 1000) })'`)
	})
}
