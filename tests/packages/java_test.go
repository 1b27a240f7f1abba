package packages

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestJava(t *testing.T) {
	p := newProject(t, "java", "java", "javac", "tar", "gzip")
	p.run(t, "tar -xzf ../understudy/dist/understudy-*-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
	binary := only(t, p.dir, "understudy-*/understudy")
	hasNotices(t, binary)
	only(t, filepath.Dir(binary), "LICENSE")
	link(t, binary, filepath.Join(p.dir, "bin", "understudy"))

	classes := "."
	for _, jar := range []string{"junit-jupiter-api", "junit-jupiter-engine", "junit-platform-console", "junit-platform-commons", "junit-platform-engine",
		"junit-platform-launcher", "junit-platform-reporting", "open-test-reporting-events", "open-test-reporting-schema", "apiguardian-api", "opentest4j", "picocli"} {
		classes += ":/usr/share/java/" + jar + ".jar"
	}
	p = p.in(".", "CLASSPATH="+classes)
	p.copyExamples(t, "Understudy.java")
	p.run(t, "javac -Xlint:all,-path -Werror Understudy.java ExtensionTest.java")
	p.run(t, "java org.junit.platform.console.ConsoleLauncher --select-class ExtensionTest", "6 tests successful")
}
