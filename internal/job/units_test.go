package job

import (
	"errors"
	"strings"
	"testing"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]Minutes{
		"5": 5, "1:30": 2, "240:01": 241, "4:00:00": 4 * Hour, "1-2": Day + 2*Hour, "1-2:30": Day + 150, "2-": 2 * Day,
		"0:0:1": 1, "0": Unlimited, "-1": Unlimited, "Infinite": Unlimited, "UNLIMITED": Unlimited,
	} {
		if got, err := ParseTime(text); got != want || err != nil {
			t.Errorf("ParseTime(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"1h": "1h is not a time; write 1:00:00", "": `"" is not a time`, "1:": "is not a time", "1:2-3": "is not a time",
		"1:2:3:4": "is not a time", "-5": "is negative", "99999999999999999999": "is too large",
	} {
		if _, err := ParseTime(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseTime(%q) fails with %v; want %q", text, err, want)
		}
	}
}

func TestParseMemory(t *testing.T) {
	for text, want := range map[string]MiB{"100": 100, "4G": 4 * GiB, "4gb": 4 * GiB, "1K": 1, "1025k": 2, "1T": 1024 * GiB, "0": 0} {
		if got, err := parseMemory(text); got != want || err != nil {
			t.Errorf("parseMemory(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"1.5G": "1.5G is not a size; write 1536M", "4GiB": "write 4G", "G": "is not a size", "-1": "is not a size",
		"4\u212a": "is not a size", "9999999999999T": "is too large",
	} {
		if _, err := parseMemory(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("parseMemory(%q) fails with %v; want %q", text, err, want)
		}
	}
}

func FuzzUnitsReadBack(f *testing.F) {
	for _, text := range []string{"1-2:3:4", "90:90", "4gb", "1025K", "-1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if limit, err := ParseTime(text); err == nil {
			if again, err := ParseTime(limit.String()); again != limit || limit <= 0 || err != nil {
				t.Errorf("%q is %v, which reads back as %v, %v", text, limit, again, err)
			}
		}
		if size, err := parseMemory(text); err == nil {
			if again, err := parseMemory(size.String()); again != size || size < 0 || err != nil {
				t.Errorf("%q is %v, which reads back as %v, %v", text, size, again, err)
			}
		}
	})
}

func parseMemory(text string) (MiB, error) {
	size, problem := readMemory(text)
	if problem != nil {
		return 0, errors.New(Printable(text) + " " + problem.text)
	}
	return size, nil
}
