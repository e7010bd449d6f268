package tfeclient

import tfe "github.com/hashicorp/go-tfe"

const pageSize = 100

// List is any of go-tfe's lists of T.
type List[T any] interface {
	~struct {
		*tfe.Pagination
		Items []*T
	}
}

// All collects every page of a list. It fails rather than return a part.
func All[L List[T], T any](list func(page tfe.ListOptions) (*L, error)) ([]*T, error) {
	var all []*T
	for number := 1; ; {
		result, err := list(tfe.ListOptions{PageNumber: number, PageSize: pageSize})
		if err != nil {
			return nil, err
		}
		page := struct {
			*tfe.Pagination
			Items []*T
		}(*result)
		all = append(all, page.Items...)
		if page.Pagination == nil || page.NextPage <= number {
			return all, nil
		}
		number = page.NextPage
	}
}
