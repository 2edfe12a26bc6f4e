package guide

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"

	"gsub/internal/job"
)

// none is the answer that takes an earlier one back.
const none = "none"

// parseCount reads a whole number from 1 up.
func parseCount(answer string) (int, error) {
	const ceiling = 1 << 20
	n, err := strconv.Atoi(answer)
	isNumber := err == nil || errors.Is(err, strconv.ErrRange)
	if !isNumber || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number from 1 up", job.Printable(answer))
	}
	return min(n, ceiling), nil
}

// parseTime reads a time limit that has its unit.
func parseTime(answer string) (job.Minutes, error) {
	limit, err := job.ParseHumanTime(answer)
	switch {
	case err != nil:
		return 0, err
	case limit == 0:
		return 0, errors.New("to Slurm, 0 means no limit: write a time such as 90m, 4h or 2 days")
	case strings.Trim(answer, "0123456789") == "":
		return 0, fmt.Errorf("%s needs a unit: write %sm for minutes, or %sh for hours", answer, answer, answer)
	}
	return limit, nil
}

// parseSize reads "8", "16 GB", "8 32G" or "8 CPUs, 32 GB of memory".
func parseSize(text string) (s size, err error) {
	unclear := errors.New("write CPUs, memory or both, such as 8, 32G or 8 CPUs, 32 GB")
	filler := regexp.MustCompile(`(?i)\b(and|of|memory|ram)\b|,(\s|$)`)
	amount := regexp.MustCompile(`([0-9][0-9.,]*) *([A-Za-z]*),?`)
	text = filler.ReplaceAllString(text, " ")
	if strings.TrimSpace(amount.ReplaceAllString(text, "")) != "" {
		return s, unclear
	}
	for _, match := range amount.FindAllStringSubmatch(text, -1) {
		number, unit := match[1], match[2]
		singular := strings.TrimSuffix(strings.ToLower(unit), "s")
		isCPUs := singular == "cpu" || singular == "core" || (singular == "" && s.cpus == 0)
		switch {
		case isCPUs && s.cpus == 0:
			s.cpus, err = parseCount(number)
		case isCPUs || s.memory > 0:
			err = unclear
		default:
			s.memory, err = job.ParseHumanSize(number + unit)
			if err == nil && s.memory == 0 {
				err = errors.New("to Slurm, 0 means all of a node's memory: write a size such as 16G")
			}
		}
		if err != nil {
			return size{}, err
		}
	}
	if s == (size{}) {
		return s, unclear
	}
	return s, nil
}

// parseArray checks a value of --array, which sbatch leaves to the controller. A lone number is a count.
func parseArray(text string) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	list, atOnce, throttled := strings.Cut(text, "%")
	if taskNumber(list) > 0 {
		list, text = "1-"+list, "1-"+text
	}
	valid := !throttled || taskNumber(atOnce) > 0
	for item := range strings.SplitSeq(list, ",") {
		valid = valid && isTaskRange(item)
	}
	if !valid {
		return "", errors.New("write numbers such as 1-10, 0-90:10, 1,4,9 or 1-100%5, or none")
	}
	return text, nil
}

// isTaskRange reports "4", "1-10" or "0-90:10".
func isTaskRange(item string) bool {
	span, step, hasStep := strings.Cut(item, ":")
	first, last, hasLast := strings.Cut(span, "-")
	switch {
	case taskNumber(first) < 0:
		return false
	case !hasLast:
		return !hasStep
	}
	return taskNumber(last) >= taskNumber(first) && (!hasStep || taskNumber(step) > 0)
}

// taskNumber returns -1 for what is not a number that Slurm can give a task.
func taskNumber(digits string) int {
	const bits = 22
	n, err := strconv.ParseUint(digits, 10, bits)
	if err != nil {
		return -1
	}
	return int(n)
}

// splitWords parts typed text into words as a shell would, and expands nothing.
func splitWords(text string) ([]string, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, errors.New("close each quote, and put quotes round a value that holds any of ; & | < > ( ) `")
	}
	return words, nil
}
