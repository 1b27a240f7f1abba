package packages

import (
	"path/filepath"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
)

func TestPython(t *testing.T) {
	python := filepath.Join(process.Cache(), "packages", "python", "bin", "python")
	p := newProject(t, "python", python)
	// The environment borrows pytest and the rest, and only our wheel is installed into it.
	p.run(t, python+" -m venv --system-site-packages --without-pip .")
	p.run(t, "python -m "+p.documented(t, "pip install"))

	t.Run("contents", func(t *testing.T) {
		hasNotices(t, only(t, p.dir, "lib/*/site-packages/understudy_db/understudy"))
		only(t, p.dir, "lib/*/site-packages/understudy_db-*/licenses/LICENSE")
		p.exits(t, 7, `understudy run -- sh -c 'echo $REDIS_URL; exit 7'`, "^redis://")
		p.exits(t, 1, `python -m mypy -c 'import understudy_db; understudy_db.start().advance("1s")'`, `has incompatible type "str"`, "Found 1 error")
	})
	t.Run("configured", func(t *testing.T) {
		p := p.in("configured")
		p.copyExamples(t, "pytest.ini")
		p.run(t, "python -m pytest -n 2 test_isolation.py", "21 passed")
		p.run(t, "python -m pytest -n 2 test_workers.py", "2 passed")
		p.run(t, "python -m pytest test_frozen.py", "3 passed")
		// Run from another folder, it finds the server's file beside pytest.ini.
		p.in("..").run(t, "python -m pytest -o understudy_args=test.conf configured/test_frozen.py", "3 passed")
		p.run(t, "python -m pytest test_isolation.py::test_the_fixture_is_the_same_server", "1 passed")
	})
	t.Run("unconfigured", func(t *testing.T) {
		p := p.in("unconfigured")
		p.copyExamples(t, "test_app.py")
		p.run(t, "python -m pytest -n 2", "7 passed")
		p.run(t, "python -m pytest -o understudy_args='cluster --shards 1' test_fixture.py", "5 passed")
		p.exits(t, 1, "python -m pytest -o understudy_args='--no-such-directive 1' test_app.py", "Error: understudy: .*no-such-directive")
	})
	t.Run("Django", func(t *testing.T) {
		p := p.in("django")
		p.copyExamples(t, "tests.py")
		p.run(t, "python -W error -m django test --settings settings", "Ran 2 tests")
	})
	t.Run("failures", func(t *testing.T) {
		p := p.in("failing")
		p.explainsFailures(t, "python -m pytest -n 2 test_pytest.py", 1)
		p.explainsFailures(t, "python -m unittest test_unittest", 2)
		p.explainsFailures(t, "python -m pytest test_unittest.py", 2)
	})
	t.Run("library", func(t *testing.T) {
		p.in("library").run(t, "python -m pytest", `\d+ passed`)
		p.killLeavesNothing(t, `python -uc 'import signal, understudy_db; s = understudy_db.start(); print(s.port); signal.pause()'`)
	})
}
