package tfeclient

import (
	"context"
	"reflect"

	tfe "github.com/hashicorp/go-tfe"
)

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

// AllOf is All for a method of go-tfe that lists what belongs to an organization or to another object.
// Its options, like those of all such methods, must embed tfe.ListOptions.
func AllOf[L List[T], T, O any](
	ctx context.Context, list func(context.Context, string, *O) (*L, error), owner string, options O,
) ([]*T, error) {
	return All(func(page tfe.ListOptions) (*L, error) {
		reflect.ValueOf(&options).Elem().FieldByName("ListOptions").Set(reflect.ValueOf(page))
		return list(ctx, owner, &options)
	})
}
