package console

import (
	"maps"
	"net/url"
	"strconv"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

const (
	pageSize = 25
	lastPage = 1_000_000
)

// allOfThem is for the choices in a form.
var allOfThem = model.Page{Number: 1, Size: 1000}

// paged is one page of a list. Previous and Next are empty at its ends.
type paged[T any] struct {
	Items           []*T
	From, To, Total int
	Previous, Next  string
}

func (r *request) page(size int) model.Page {
	number, _ := strconv.Atoi(r.query("page"))
	return model.Page{Number: min(max(number, 1), lastPage), Size: size}
}

func (r *request) nameFilter() session.NameFilter { return session.NameFilter{Search: r.query("q")} }

func pageOf[T any](r *request, page model.Page, list model.List[T]) paged[T] {
	p := paged[T]{Items: list.Items, From: page.Offset() + 1, To: page.Offset() + len(list.Items), Total: list.Total}
	if page.Number > 1 {
		last := max((list.Total+page.Size-1)/page.Size, 1)
		p.Previous = withQuery(r.URL.Query(), "page", strconv.Itoa(min(page.Number-1, last)))
	}
	if p.To < p.Total {
		p.Next = withQuery(r.URL.Query(), "page", strconv.Itoa(page.Number+1))
	}
	return p
}

// cut pages a list that is all in memory.
func cut[T any](r *request, size int, items []*T) paged[T] {
	return pageOf(r, r.page(size), model.PageOf(items, r.page(size)))
}

// rowsOf makes a row of each item on a page.
func rowsOf[T, Row any](p paged[T], row func(*T) (Row, error)) (paged[Row], error) {
	rows := paged[Row]{From: p.From, To: p.To, Total: p.Total, Previous: p.Previous, Next: p.Next}
	for _, item := range p.Items {
		made, err := row(item)
		if err != nil {
			return rows, err
		}
		rows.Items = append(rows.Items, &made)
	}
	return rows, nil
}

// withQuery links to the same page with one parameter changed. A new filter starts at the first page.
func withQuery(query url.Values, name, value string) string {
	query = maps.Clone(query)
	query.Del("page")
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return "?" + query.Encode()
}
