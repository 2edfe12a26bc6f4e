package modules

import (
	"reflect"
	"strings"
	"testing"
)

func home(name string) string {
	if name == "HOME" {
		return "/home/a"
	}
	return ""
}

// effectsOf describes what one modulefile does. Its language is told by the first line.
func effectsOf(text string) Effects {
	file := modulefile{path: "tool/1.lua", name: "tool/1"}
	if strings.HasPrefix(text, "#%Module") {
		file.path = "tool/1"
	}
	s := New(nil, home)
	for _, a := range actionsOf(file, text, home) {
		if a.kind != loadModule {
			s.apply(a)
		}
	}
	return s.effects
}

var modulefiles = []struct {
	text string
	want Effects
}{
	{"help([[a ) b]])\n-- setenv('A', 1)\nwhatis('x')", Effects{}},
	{"local root = '/sw/' .. myModuleFullName()\nprepend_path('PATH', pathJoin(root, 'bin'))",
		Effects{Path: []string{"/sw/tool/1/bin"}}},
	{"if isDir('/a') then root = '/a' else root = '/b' end\nprepend_path('PATH', root)", Effects{PathUnknown: true}},
	{"prepend_path('PATH', os.getenv('ARCH') .. '/bin')", Effects{PathUnknown: true}},
	{"setenv('A', '1') set_shell_function('conda', 'x', 'y')", Effects{Variables: []string{"A"}, Commands: []string{"conda"}}},
	{"source_sh('bash', '/sw/env.sh')", Effects{Unread: true}},
	{"#%Module\nproc ModulesHelp {} {\n puts stderr a\n}\nset root $env(HOME)/sw\nprepend-path PATH ${root}/bin",
		Effects{Path: []string{"/home/a/sw/bin"}}},
	{"#%Module\nif {[is-loaded a]} {\n append-path PATH /a\n} else {\n append-path --delim : PATH /b\n}",
		Effects{Path: []string{"/a", "/b"}}},
	{"#%Module\nprepend-path PATH [exec arch]", Effects{PathUnknown: true}},
	{"#%Module\nputs stdout {source /sw/conda.sh}", Effects{Unread: true}},
}

func TestEffectsOfAModulefile(t *testing.T) {
	for _, c := range modulefiles {
		if got := effectsOf(c.text); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q:\n got %+v\nwant %+v", c.text, got, c.want)
		}
	}
}

func FuzzModulefile(f *testing.F) {
	for _, c := range modulefiles {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, folder := range effectsOf(text).Path {
			if strings.Contains(folder, unknownText) {
				t.Errorf("the folder %q is not known", folder)
			}
		}
	})
}
