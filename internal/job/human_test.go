package job_test

import (
	"strings"
	"testing"

	"gsub/internal/job"
)

func TestParseHumanSize(t *testing.T) {
	for want, texts := range map[job.MiB][]string{
		16384:   {"16G", "16gb", "16 GB", "16GiB", " 16g ", "16\u00a0GB", "16384M", "16 gigabytes", "16.0G", "16Gi"},
		1572864: {"1.5T"},
		512:     {"512M", "512 MiB", ".5G"},
		2:       {"1025K"},
		0:       {"0", "0G"},
	} {
		for _, text := range texts {
			if got, err := job.ParseHumanSize(text); got != want || err != nil {
				t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
			}
		}
	}
	for cause, texts := range map[string][]string{
		"ambiguous":  {"16", "1.5", "1,5G", "700,000M"},
		"not a size": {"", "G", "-1G", "16X", "16G8M", "1.2.3G", "1e3M", "NaN", "inf"},
		"too large":  {"99999999999999999999T"},
	} {
		for _, text := range texts {
			if _, err := job.ParseHumanSize(text); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q gives %v; want %q", text, err, cause)
			}
		}
	}
}

func TestParseHumanTime(t *testing.T) {
	for want, texts := range map[job.Minutes][]string{
		240:           {"4h", "4 H", "4 hours", "240", "4:00:00", "04:00:00", "0-4", "0-04:00", "240min"},
		90:            {"90m", "1h30m", "1h 30m", "1.5h", "1 hour, 30 minutes", "1:30:00", "1:29:01"},
		2880:          {"2 days", "2d", "2-0", "2-00:00:00", "48:00:00"},
		66:            {"1.1h"},
		1:             {"30s"},
		10080:         {"1 week"},
		job.Unlimited: {"UNLIMITED", "infinite"},
	} {
		for _, text := range texts {
			if got, err := job.ParseHumanTime(text); got != want || err != nil {
				t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
			}
		}
	}
	for cause, texts := range map[string][]string{
		"ambiguous":  {"4:00", "30:00"},
		"not a time": {"", "h", "-4", "1h30", "30m1h", "1:2:3:4", "1-2-3", "1.5", "4 months", "1::2"},
		"too long":   {"99999999999d"},
	} {
		for _, text := range texts {
			if _, err := job.ParseHumanTime(text); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q gives %v; want %q", text, err, cause)
			}
		}
	}
}

func TestHuman(t *testing.T) {
	for size, want := range map[job.MiB]string{16384: "16G", 192000: "187.5G", 2000: "2000M", 1536: "1.5G", 1 << 20: "1T", 2048000: "2000G", 0: "0M"} {
		if got := size.Human(); got != want {
			t.Errorf("%d MiB is %q, want %q", size, got, want)
		}
	}
	for limit, want := range map[job.Minutes]string{
		1: "1 minute", 60: "1 hour", 90: "90 minutes", 240: "4 hours", 150: "2 hours 30 minutes",
		2160: "36 hours", 2880: "2 days", 10140: "7 days 1 hour", job.Unlimited: "unlimited",
	} {
		if got := limit.Human(); got != want {
			t.Errorf("%d minutes are %q, want %q", limit, got, want)
		}
	}
}

func FuzzHuman(f *testing.F) {
	for _, seed := range []string{"16 GB", "1.5T", "1h30m", "2-0", "4:00:00", "7 days 1 hour"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := job.ParseHumanSize(text); err == nil {
			if again, err := job.ParseHumanSize(size.String()); again != size || err != nil || size < 0 {
				t.Errorf("%q is %v, which reads as %v, %v", text, size, again, err)
			}
		}
		if limit, err := job.ParseHumanTime(text); err == nil {
			for _, written := range []string{limit.String(), limit.Human()} {
				if again, err := job.ParseHumanTime(written); again != limit || err != nil {
					t.Errorf("%q is %q, which reads as %v, %v", text, written, again, err)
				}
			}
		}
	})
}
