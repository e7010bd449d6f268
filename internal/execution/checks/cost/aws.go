package cost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

const byUsage = "its cost depends on usage"

var regionName = regexp.MustCompile(`\b[a-z]{2}(-gov)?-[a-z]+-\d+`)

func fromPriceLists(ctx context.Context, s *subject.Subject, set check.Set) (costs []check.ResourceCost, failure error) {
	prices, err := newCatalog(s.Machine, set)
	if err != nil {
		return nil, err
	}
	costs = compare(s.Plan, func(r subject.Resource, after bool) (q quote) {
		switch {
		case failure != nil:
		case r.ProviderType() != "aws":
			return unpriced("only AWS is priced without infracost")
		case freeTypes.MatchString(r.Type):
			return quote{pricing: check.Free}
		case usageTypes.MatchString(r.Type):
			return quote{pricing: check.UsageBased, note: byUsage}
		case billed[r.Type] == nil:
			return unpriced("this type is not priced without infracost")
		default:
			q, failure = prices.quote(ctx, r, after, defaultRegion(s))
		}
		return q
	})
	return costs, failure
}

func unpriced(format string, args ...any) quote {
	return quote{pricing: check.Unpriced, note: fmt.Sprintf(format, args...)}
}

// defaultRegion is for versions of the provider before 6, whose resources do not name theirs.
func defaultRegion(s *subject.Subject) string {
	switch env := slices.Concat(s.Env, s.RunEnv); len(s.Plan.AWSRegions) {
	case 0:
		return cmp.Or(subject.Getenv(env, "AWS_REGION"), subject.Getenv(env, "AWS_DEFAULT_REGION"))
	case 1:
		return s.Plan.AWSRegions[0]
	}
	return ""
}

func (c *catalog) quote(ctx context.Context, r subject.Resource, after bool, fallbackRegion string) (quote, error) {
	text := r.Before
	if after {
		text = r.After
	}
	var v values
	if err := json.Unmarshal(text, &v); err != nil {
		return unpriced("its attributes are not as expected"), nil //nolint:nilerr // One odd resource does not fail the estimate.
	}
	region := regionName.FindString(cmp.Or(v.Region, v.Zone, v.ARN, fallbackRegion))
	b := billed[r.Type](v)
	if region == "" {
		return unpriced("its region is not known"), nil
	} else if b.obstacle != "" {
		return unpriced("%s", b.obstacle), nil
	}
	q := quote{pricing: check.Priced}
	var parts []string
	for _, ch := range b.charges {
		found, err := c.matching(ctx, region, ch)
		switch {
		case err != nil:
			return quote{}, err
		case len(found) == 0:
			return unpriced("the price list has no price for %s in %s", ch.what, region), nil
		case slices.ContainsFunc(found, func(p product) bool { return p.USD != found[0].USD }):
			return unpriced("the price list has several prices for %s in %s", ch.what, region), nil
		case strings.HasPrefix(found[0].Unit, "GiBps"):
			ch.quantity /= 1024 // Throughput is ordered in MiB/s.
		}
		q.monthly, parts = q.monthly+ch.quantity*found[0].USD, append(parts, ch.what)
	}
	if q.note = strings.Join(parts, ", "); b.besides != "" {
		q.note += "; without " + b.besides
	}
	return q, nil
}

var (
	freeTypes = regexp.MustCompile(`^aws_(iam_.*|(default_)?(vpc|subnet|security_group|network_acl|route_table)|` +
		`security_group_rule|vpc_security_group_.*|network_acl_.*|route|(main_)?route_table_association|eip_association|` +
		`volume_attachment|(egress_only_)?internet_gateway|` +
		`network_interface|key_pair|launch_template|launch_configuration|placement_group|s3_bucket_.*|.*_subnet_group|.*_parameter_group|` +
		`a?lb_(listener.*|target_group.*)|ecs_(cluster|task_definition)|kms_alias|lambda_permission|(sqs_queue|sns_topic|` +
		`ecr_repository|ecr_lifecycle)_policy)$`)
	usageTypes = regexp.MustCompile(`^aws_(s3_bucket|s3_object|lambda_function|sqs_queue|sns_topic|cloudwatch_log_group|ecr_repository|` +
		`efs_file_system|cloudfront_distribution|api_gateway_rest_api|route53_record)$`)
)
