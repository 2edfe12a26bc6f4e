package job

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestHostListsAreWrittenCompactly(t *testing.T) {
	for list, want := range map[string]string{
		"": "", "a1": "a1", "login": "login", "a2,a1, a3": "a[1-3]", "n[8-12],n7": "n[7-12]", "n[098-101]": "n[098-101]",
		"n[1-3],n[01-02]": "n[1-3,01-02]", "r2i[4-5]n[0-8]": "r2i4n[0-8],r2i5n[0-8]", "gpu[1-2]-ib": "gpu1-ib,gpu2-ib",
		"n1[0-2]": "n[10-12]", "n[1-70000]": "n[1-65536,65537-70000]", "n,n1": "n,n1",
	} {
		if hosts, err := ParseHosts(list); err != nil || hosts.String() != want {
			t.Errorf("%q gives %q, %v; want %q", list, hosts, err, want)
		}
	}
}

func TestBadHostLists(t *testing.T) {
	for list, tooMany := range map[string]bool{
		"n[1-": false, "n]": false, "n[3-1]": false, "n[a]": false, "n[]": false, strings.Repeat("[1]", 99): false,
		"n[1-999999999]": true, "a[1-2000]b[1-2000]": true,
	} {
		if _, err := ParseHosts(list); err == nil || errors.Is(err, ErrTooManyHosts) != tooMany {
			t.Errorf("%.30q: %v", list, err)
		}
	}
}

func TestHostsBehaveAsSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sample := func() (hosts Hosts, names []string) {
		for range random.IntN(60) {
			name := fmt.Sprintf([]string{"n%d", "n%02d", "g-%d", "x%dy"}[random.IntN(4)], random.IntN(25))
			hosts.Add(name)
			names = append(names, name)
		}
		slices.Sort(names)
		return hosts, slices.Compact(names)
	}
	for range 300 {
		a, inA := sample()
		b, inB := sample()
		want := slices.DeleteFunc(slices.Clone(inA), b.Contains)
		left, err := ParseHosts(a.Minus(b).String())
		if got := slices.Sorted(left.All()); err != nil || !slices.Equal(got, want) || a.Len() != len(inA) || !slices.Equal(slices.Sorted(b.All()), inB) {
			t.Fatalf("%s less %s gives %v, %v; want %v", a, b, got, err, want)
		}
	}
}

func FuzzParseHosts(f *testing.F) {
	f.Add("a[1-3,07],r2i[4-7]n[0-8],login")
	f.Fuzz(func(t *testing.T, list string) {
		hosts, err := ParseHosts(list)
		if err != nil {
			return
		}
		if again, err := ParseHosts(hosts.String()); err != nil || again.Len() != hosts.Len() || again.Minus(hosts).Len() > 0 {
			t.Errorf("%q is written as %q, which reads as %q, %v", list, hosts, again, err)
		}
	})
}
