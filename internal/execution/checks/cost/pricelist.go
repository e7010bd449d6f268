package cost

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// priceList is the on-demand prices of one AWS service.
type priceList struct {
	Offer    string
	Products []product
}

// traits are the attributes by which a product is chosen. The names are AWS's.
type traits struct {
	Region         string `json:"regionCode,omitempty"`
	LocationType   string `json:"locationType,omitempty"`
	UsageType      string `json:"usagetype,omitempty"`
	InstanceType   string `json:"instanceType,omitempty"`
	System         string `json:"operatingSystem,omitempty"`
	Tenancy        string `json:"tenancy,omitempty"`
	Software       string `json:"preInstalledSw,omitempty"`
	Capacity       string `json:"capacitystatus,omitempty"`
	Market         string `json:"marketoption,omitempty"`
	VolumeName     string `json:"volumeApiName,omitempty"`
	VolumeType     string `json:"volumeType,omitempty"`
	DatabaseEngine string `json:"databaseEngine,omitempty"`
	Deployment     string `json:"deploymentOption,omitempty"`
	CacheEngine    string `json:"cacheEngine,omitempty"`
}

type product struct {
	Family string `json:"productFamily"`
	traits `json:"attributes"`
	Unit   string  `json:"unit,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

// unless tells whether an attribute has the value, or is one that the file leaves out.
func unless(attribute, value string) bool {
	return attribute == "" || strings.EqualFold(attribute, value)
}

// isPlain leaves out nearly all of EC2's list: other systems, reservations, and zones outside the region itself.
func (t traits) isPlain() bool {
	return unless(t.System, "Linux") && unless(t.Software, "NA") && unless(t.Capacity, "Used") &&
		unless(t.Market, "OnDemand") && unless(t.LocationType, "AWS Region")
}

// regionPrefix begins a usage type in all regions but the first, as in "USW2-".
var regionPrefix = regexp.MustCompile(`^([A-Z]{3,4}\d|EU)-`)

type term struct {
	Dimensions map[string]struct {
		Begin string `json:"beginRange"`
		Unit  string `json:"unit"`
		Price struct {
			USD string
		} `json:"pricePerUnit"`
	} `json:"priceDimensions"`
}

// readPriceList streams an offer file, which for EC2 has hundreds of megabytes.
func readPriceList(r io.Reader) (list priceList, err error) {
	buffered := bufio.NewReader(r)
	if mark, _ := buffered.Peek(3); string(mark) == "\ufeff" {
		_, _ = buffered.Discard(3)
	}
	d := json.NewDecoder(buffered)
	products, prices := map[string]product{}, map[string]product{}
	readProduct := func(sku string) error {
		var p product
		err := d.Decode(&p)
		if p.UsageType = regionPrefix.ReplaceAllString(p.UsageType, ""); p.isPlain() {
			products[sku] = p
		}
		return err
	}
	readPrice := func(sku string) error {
		var terms map[string]term
		err := d.Decode(&terms)
		for _, t := range terms {
			for _, dimension := range t.Dimensions {
				if usd, err := strconv.ParseFloat(dimension.Price.USD, 64); err == nil && unless(dimension.Begin, "0") {
					prices[sku] = product{Unit: dimension.Unit, USD: usd}
				}
			}
		}
		return err
	}
	skip := func(string) error { return d.Decode(new(json.RawMessage)) }
	err = members(d, func(key string) error {
		switch key {
		case "offerCode":
			return d.Decode(&list.Offer)
		case "products":
			return members(d, readProduct)
		case "terms":
			return members(d, func(kind string) error {
				if kind == "OnDemand" {
					return members(d, readPrice)
				}
				return members(d, skip)
			})
		}
		return skip(key)
	})
	if err == nil && len(prices) == 0 {
		err = errors.New("it has no on-demand prices in USD")
	}
	if err != nil {
		return priceList{}, fmt.Errorf("it is not an AWS price list in JSON: %w", err)
	}
	for sku, p := range products {
		if price, has := prices[sku]; has {
			p.Unit, p.USD = price.Unit, price.USD
			list.Products = append(list.Products, p)
		}
	}
	list.Products = slices.Clip(list.Products)
	return list, nil
}

// members calls read for each key of an object, to decode that key's value.
func members(d *json.Decoder, read func(key string) error) error {
	if opening, err := d.Token(); err != nil {
		return err
	} else if opening != json.Delim('{') {
		return fmt.Errorf("an object was expected before byte %d", d.InputOffset())
	}
	for d.More() {
		key, err := d.Token()
		if err == nil {
			err = read(key.(string))
		}
		if err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}
