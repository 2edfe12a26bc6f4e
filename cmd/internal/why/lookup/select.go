package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

const (
	// Last stands for the job that the user submitted most recently.
	Last = "last"
	// namesKept is how many days back a name is sought.
	namesKept = 30
)

// IDs turns what the user typed into the ids of jobs, each once. A word is an id, a list of ids, "last" or a name.
func (q *Inquiry) IDs(words []string) ([]string, error) {
	var ids []string
	for _, word := range words {
		found := SplitIDs(word)
		if found == nil {
			id, err := q.newest(word)
			if err != nil {
				return nil, err
			}
			found = []string{id}
		}
		for _, id := range found {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// SplitIDs reads a list such as 7,8_[1,3]. It returns nil if some item is no id.
func SplitIDs(word string) (ids []string) {
	for item := range strings.SplitSeq(word, ",") {
		if last := len(ids) - 1; last >= 0 && strings.Contains(ids[last], "[") && !strings.HasSuffix(ids[last], "]") {
			ids[last] += "," + item
		} else if IsID(item) {
			ids = append(ids, item)
		} else if item != "" {
			return nil
		}
	}
	return ids
}

// newest finds the caller's latest job, or the latest with a name.
func (q *Inquiry) newest(name string) (string, error) {
	queue, queueErr := q.Queue("")
	var inQueue []*cluster.Job
	for i := range queue {
		inQueue = append(inQueue, recordOf(&queue[i], ""))
	}
	// Most often the job is of today, and a day is quicker to read than a month.
	for _, days := range []int{1, 7, namesKept} {
		var recent []history.Run
		err := q.askAccounting(func(ctx context.Context) (err error) {
			recent, err = q.accounting.Recent(ctx, time.Now().AddDate(0, 0, -days))
			return err
		})
		for _, family := range slices.Backward(past.Families(past.Merge(history.Group(recent), inQueue))) {
			isRecent := time.Since(family[0].Submitted()) < time.Duration(days)*24*time.Hour
			isMeant := (name == Last || name == family[0].Name) && !family[0].WasRefused()
			if isMeant && (isRecent || days == namesKept || err != nil) {
				return family[0].Family(), nil
			}
		}
		if err != nil {
			break
		}
	}
	where := fmt.Sprintf("the last %d days", namesKept)
	if err := cmp.Or(queueErr, q.AccountingErr); err != nil {
		where = "what gsub can see: " + err.Error()
	}
	if name == Last {
		return "", fmt.Errorf("you have no job in %s", where)
	}
	return "", fmt.Errorf("%q is not a job id such as 4182, nor the name of a job of yours in %s", name, where)
}
