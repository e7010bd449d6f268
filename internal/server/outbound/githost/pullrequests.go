package githost

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/loam-iac/loam/internal/server/model"
)

const mostPullRequests = 1000

// openPullRequests returns each once, by number, though the pages may shift while they are read.
// One without a head, as a host shows it just after it is opened or once its commits are lost, is left out.
func openPullRequests[T any](fetch func(page int) ([]T, bool, error), convert func(T) model.PullRequest) ([]model.PullRequest, error) {
	listed, err := allPages(mostPullRequests, fetch)
	if err != nil {
		return nil, failed("listing the open pull requests", err)
	}
	var open []model.PullRequest
	for _, item := range listed {
		request := convert(item)
		if request.SHA == "" {
			continue
		}
		if err := validate(request); err != nil {
			return nil, err
		}
		open = append(open, request)
	}
	slices.SortStableFunc(open, func(a, b model.PullRequest) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(open, func(a, b model.PullRequest) bool { return a.Number == b.Number }), nil
}

var shaPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

// validate keeps anything but a commit's id from git's command line. A closed pull request may have lost its head.
func validate(request model.PullRequest) error {
	validHead := shaPattern.MatchString(request.SHA) || request.Closed && request.SHA == ""
	validMerge := shaPattern.MatchString(request.MergedAs) || request.MergedAs == ""
	if request.Number <= 0 || !validHead || !validMerge {
		return fmt.Errorf("the host gives pull request %d no valid number or commit", request.Number)
	}
	return nil
}

func validated(request model.PullRequest) (model.PullRequest, error) {
	if err := validate(request); err != nil {
		return model.PullRequest{}, err
	}
	return request, nil
}

// sameRepository takes the ids of a head's repository and a base's. A fork that has been deleted has none.
func sameRepository(head, base int64) bool { return head > 0 && head == base }
