package cost

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

const (
	priceListAge    = 7 * 24 * time.Hour
	downloadTimeout = 10 * time.Minute
	maxDownload     = 2 << 30
)

// catalog has the price lists of one estimate: those that it was given, or else those that it downloads as it needs them.
type catalog struct {
	machine    subject.Machine
	given      []priceList
	downloaded map[string]priceList
}

func newCatalog(machine subject.Machine, set check.Set) (*catalog, error) {
	c := &catalog{machine: machine, downloaded: map[string]priceList{}}
	for _, path := range set.Settings.Cost.PriceLists {
		file, err := os.Open(subject.Resolve(set, path))
		if err != nil {
			return nil, fmt.Errorf("price list %q: %w", path, errors.Unwrap(err))
		}
		list, err := readPriceList(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("price list %q: %w", path, err)
		}
		c.given = append(c.given, list)
	}
	return c, nil
}

// matching returns the products that a charge may stand for.
func (c *catalog) matching(ctx context.Context, region string, ch charge) (found []product, err error) {
	lists := c.given
	if len(lists) == 0 {
		url := fmt.Sprintf("%s/offers/v1.0/aws/%s/current/%s/index.json", c.machine.PricingURL, ch.offer, region)
		list, has := c.downloaded[url]
		if !has {
			name := fmt.Sprintf("prices-%s-%s-%.4x", ch.offer, region, sha256.Sum256([]byte(url)))
			if list, err = subject.Cached(c.machine, name, priceListAge, func() (priceList, error) { return download(ctx, url) }); err != nil {
				return nil, fmt.Errorf("getting the prices of %s in %s: %w; to do without, name a file in checks.cost.priceLists",
					ch.offer, region, err)
			}
			c.downloaded[url] = list
		}
		lists = []priceList{list}
	}
	for _, list := range lists {
		for _, p := range list.Products {
			if unless(list.Offer, ch.offer) && unless(p.Region, region) && ch.matches(p) {
				found = append(found, p)
			}
		}
	}
	return found, nil
}

func download(ctx context.Context, url string) (priceList, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return priceList{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return priceList{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return priceList{}, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	list, err := readPriceList(http.MaxBytesReader(nil, response.Body, maxDownload))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the list is larger than %d GiB", maxDownload>>30)
	}
	return list, err
}
