package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	module         = "github.com/understudy-db/understudy"
	plantedPackage = module + "/tests/mutation/planted"
)

var (
	// subjects are the packages in which faults are planted. One that ends in /... takes in those beneath it.
	subjects = []string{"blocking", "datatypes/...", "internal/...", "persistence", "server/internal/engine", "server/internal/keyspace"}
	// bystanders test the project's tools, not the server.
	bystanders = []string{"tests/mutation", "tests/race", "tests/release"}

	packageClause = regexp.MustCompile(`(?m)^package \w+`)
)

// A listed package is what go list says of one.
type listed struct {
	ImportPath, Export string
	GoFiles            []string
	Deps               []string
}

func (p listed) folder() string { return strings.TrimPrefix(p.ImportPath, module+"/") }

func goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}

func list(args ...string) ([]listed, error) {
	out, err := goCommand(append([]string{"list", "-json"}, args...)...)
	var packages []listed
	for d := json.NewDecoder(bytes.NewReader(out)); err == nil && d.More(); {
		var p listed
		err = d.Decode(&p)
		packages = append(packages, p)
	}
	return packages, err
}

// possibleFaults lists every fault that the subjects could have.
func possibleFaults() ([]fault, error) {
	args := []string{"-export", "-deps"}
	for _, folder := range subjects {
		args = append(args, "./"+folder)
	}
	packages, err := list(args...)
	if err != nil {
		return nil, err
	}
	exports := map[string]string{}
	fset := token.NewFileSet()
	imports := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var faults []fault
	for _, p := range packages { // each comes after those that it imports
		exports[p.ImportPath] = p.Export
		if isSubject(p.ImportPath) {
			found, err := faultsOf(fset, imports, p.folder(), p.GoFiles)
			if err != nil {
				return nil, err
			}
			faults = append(faults, found...)
		}
	}
	return faults, nil
}

func faultsOf(fset *token.FileSet, imports types.Importer, folder string, names []string) ([]fault, error) {
	var files []*ast.File
	var finders []finder
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	for _, name := range names {
		path := folder + "/" + name
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files, finders = append(files, file), append(finders, finder{fset: fset, info: info, path: path, text: text})
	}
	pkg, err := (&types.Config{Importer: imports}).Check(folder, fset, files, info)
	if err != nil {
		return nil, err
	}
	var faults []fault
	for i, f := range finders {
		f.pkg = pkg
		faults = append(faults, f.file(files[i])...)
	}
	return faults, nil
}

// writeOverlay puts the files that have faults into work, and returns the flag that makes go use them.
func writeOverlay(work string, faults []fault) (string, error) {
	replace := map[string]string{}
	for _, f := range faults {
		if replace[f.path] != "" {
			continue
		}
		text, err := os.ReadFile(f.path)
		if err != nil {
			return "", err
		}
		replace[f.path] = filepath.Join(work, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[f.path], plant(f.path, text, faults), 0o644); err != nil {
			return "", err
		}
	}
	path := filepath.Join(work, "overlay.json")
	return "-overlay=" + path, writeJSON(path, struct{ Replace map[string]string }{replace})
}

func writeJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

// build compiles the server, and the tests that could meet a fault, with the plan's faults in them.
func (p *plan) build(only *regexp.Regexp) error {
	overlay, err := writeOverlay(p.Work, p.Faults)
	if err != nil {
		return err
	}
	flags := []string{overlay, "-pgo=off", "-ldflags=-s -w", "-gcflags=" + module + "/...=-dwarf=false"}
	if _, err := goCommand(slices.Concat([]string{"build"}, flags, []string{"-o", p.server(), "./cmd/understudy"})...); err != nil {
		return err
	}
	packages, err := list("-test", "./...")
	if err != nil {
		return err
	}
	for _, pkg := range packages {
		folder, isTest := strings.CutSuffix(pkg.folder(), ".test")
		if !isTest || slices.Contains(bystanders, folder) || !only.MatchString(folder) {
			continue
		}
		if !strings.HasPrefix(folder, "tests/") && !slices.ContainsFunc(pkg.Deps, isSubject) {
			continue
		}
		args := slices.Concat([]string{"test", "-c", "-vet=off"}, flags, []string{"-o", p.binary(folder), "./" + folder})
		if _, err := goCommand(args...); err != nil {
			return err
		}
		p.Folders = append(p.Folders, folder)
	}
	return nil
}

// isSubject takes a dependency as go list -test names it: "path" or "path [test]".
func isSubject(dependency string) bool {
	path, _, _ := strings.Cut(dependency, " ")
	folder, ours := strings.CutPrefix(path, module+"/")
	return ours && !strings.HasSuffix(folder, "/testenv") && slices.ContainsFunc(subjects, func(subject string) bool {
		top, whole := strings.CutSuffix(subject, "/...")
		return folder == top || whole && strings.HasPrefix(folder, top+"/")
	})
}
