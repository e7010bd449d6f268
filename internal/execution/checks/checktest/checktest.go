// Package checktest has the inputs that the tests of the checks share.
package checktest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

// AWSWeb returns the directory of a module that has something for each check to find. It plans
// without a network or an account. Its policy is in "policy".
func AWSWeb() string {
	return filepath.Join(testtools.Root(), "internal", "execution", "checks", "checktest", "testdata", "aws-web")
}

// Product is an entry of a price list.
type Product struct {
	Family     string
	Attributes map[string]string
	Unit       string
	USD        float64
}

// Instance is an on-demand instance in us-east-1.
func Instance(instanceType, system string, usd float64) Product {
	return Product{"Compute Instance", map[string]string{
		"regionCode": "us-east-1", "locationType": "AWS Region", "instanceType": instanceType, "operatingSystem": system, "tenancy": "Shared",
		"preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand", "usagetype": "BoxUsage:" + instanceType,
	}, "Hrs", usd}
}

// EC2Prices are made up. With them AWSWeb costs 7.30 for its instance, and 2.00 and 10.00 for its volumes.
func EC2Prices() []Product {
	return []Product{
		Instance("t3.micro", "Linux", 0.01), Instance("t3.micro", "Windows", 0.5), Instance("t3.large", "Linux", 0.2),
		{"Storage", map[string]string{"regionCode": "us-east-1", "volumeApiName": "gp3", "usagetype": "EBS:VolumeUsage.gp3"}, "GB-Mo", 0.1},
	}
}

// PriceList returns an offer file in the format of AWS's.
func PriceList(t testing.TB, offer string, products ...Product) []byte {
	type object = map[string]any
	listed, onDemand, reserved := object{}, object{}, object{}
	for i, p := range products {
		sku := fmt.Sprintf("SKU%d", i)
		term := func(usd float64) object {
			return object{sku + ".TERM": object{"sku": sku, "priceDimensions": object{sku + ".TERM.RATE": object{
				"beginRange": "0", "endRange": "Inf", "unit": p.Unit, "pricePerUnit": object{"USD": fmt.Sprintf("%.10f", usd)},
			}}}}
		}
		listed[sku] = object{"sku": sku, "productFamily": p.Family, "attributes": p.Attributes}
		onDemand[sku] = term(p.USD)
		reserved[sku] = term(p.USD / 2)
	}
	text, err := json.Marshal(object{
		"formatVersion": "v1.0", "offerCode": offer, "products": listed, "terms": object{"OnDemand": onDemand, "Reserved": reserved},
	})
	require.NoError(t, err)
	return text
}

// Dir returns a new directory with the given files.
func Dir(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	return dir
}

// AllChecks are the lines of "checks" in a loam.yaml that ask for each check of CopyAWSWeb's module.
var AllChecks = []string{
	"lint: {enforcement: advisory}", "security: {}", "tags: {values: {team: web, owner: platform}}",
	"cost: {maxMonthly: 100, priceLists: [prices.json]}", "policies: [{path: policy}]",
}

// CopyAWSWeb returns a copy of AWSWeb with a price list, and a loam.yaml with the given lines under "checks".
func CopyAWSWeb(t testing.TB, checks ...string) string {
	dir := Dir(t, map[string]string{
		"prices.json": string(PriceList(t, "AmazonEC2", EC2Prices()...)), "loam.yaml": "checks:\n  " + strings.Join(checks, "\n  "),
	})
	require.NoError(t, os.CopyFS(dir, os.DirFS(AWSWeb())))
	return dir
}
