package githost

import "fmt"

const (
	pageSize  = 100
	mostItems = 10_000
)

// allPages fetches a list. A full page is followed even if it names no next one: an ETag covers only the body,
// so a cached page may have been the last when it was sent.
func allPages[T any](most int, fetch func(page int) (items []T, hasNext bool, err error)) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, hasNext, err := fetch(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if len(all) > most {
			return nil, fmt.Errorf("there are more than %d", most)
		}
		if len(items) == 0 || !hasNext && len(items) < pageSize {
			return all, nil
		}
	}
}
