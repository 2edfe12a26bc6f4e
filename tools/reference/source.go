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
)

// source is the type-checked code of a package, and of all in its module that it imports.
type source struct {
	files    []*ast.File
	info     *types.Info
	packages map[string]*types.Package
	compiled types.Importer // for the packages of other modules
}

// listed is what 'go list' says of a package.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	Module                  struct{ Main bool }
}

func loadSource(path string) (*source, error) {
	list := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles,Module", path)
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	positions, exports := token.NewFileSet(), map[string]string{}
	openExport := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	s := &source{
		info:     &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}},
		packages: map[string]*types.Package{},
		compiled: importer.ForCompiler(positions, "gc", openExport),
	}
	// A package is listed after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if !p.Module.Main {
			exports[p.ImportPath] = p.Export
		} else if err := s.add(p, positions); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *source) add(p listed, positions *token.FileSet) (err error) {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.ParseComments)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	s.files = append(s.files, files...)
	s.packages[p.ImportPath], err = (&types.Config{Importer: s}).Check(p.ImportPath, positions, files, s.info)
	return err
}

// Import makes source a types.Importer.
func (s *source) Import(path string) (*types.Package, error) {
	if p := s.packages[path]; p != nil {
		return p, nil
	}
	return s.compiled.Import(path)
}

// nodes lists all of one kind in the source.
func nodes[N ast.Node](s *source) []N {
	var found []N
	for _, file := range s.files {
		for node := range ast.Preorder(file) {
			if n, ok := node.(N); ok {
				found = append(found, n)
			}
		}
	}
	return found
}
