package cost

import (
	"cmp"
	"fmt"
	"strings"
)

// hoursInMonth is the average that AWS itself reckons with.
const hoursInMonth = 730

// values are the attributes that prices depend on. One that is not known yet is zero.
type values struct {
	Region string `json:"region"`
	Zone   string `json:"availability_zone"`
	ARN    string `json:"arn"`

	InstanceType string     `json:"instance_type"`
	Tenancy      string     `json:"tenancy"`
	Market       []struct{} `json:"instance_market_options"`
	RootDevice   []device   `json:"root_block_device"`
	Devices      []device   `json:"ebs_block_device"`

	Type       string  `json:"type"`
	Size       float64 `json:"size"`
	IOPS       float64 `json:"iops"`
	Throughput float64 `json:"throughput"`

	BalancerType string `json:"load_balancer_type"`

	Engine        string  `json:"engine"`
	InstanceClass string  `json:"instance_class"`
	MultiAZ       bool    `json:"multi_az"`
	Storage       float64 `json:"allocated_storage"`
	StorageType   string  `json:"storage_type"`

	NodeType string  `json:"node_type"`
	Nodes    float64 `json:"num_cache_nodes"`
}

type device struct {
	Type       string  `json:"volume_type"`
	Size       float64 `json:"volume_size"`
	IOPS       float64 `json:"iops"`
	Throughput float64 `json:"throughput"`
}

// charge is a quantity, each month, of one product of a price list.
type charge struct {
	what     string
	quantity float64
	offer    string
	matches  func(product) bool
}

// bill is what a resource is charged for.
type bill struct {
	charges []charge
	// besides is what the charges leave out.
	besides string
	// obstacle says why the resource cannot be priced.
	obstacle string
}

const ec2 = "AmazonEC2"

var billed = map[string]func(values) bill{
	"aws_instance": instance,
	"aws_ebs_volume": func(v values) bill {
		return volume(device{Type: v.Type, Size: v.Size, IOPS: v.IOPS, Throughput: v.Throughput})
	},
	"aws_nat_gateway":         hourly("a NAT gateway", ec2, "NatGateway-Hours", "traffic"),
	"aws_eip":                 hourly("a public IPv4 address", "AmazonVPC", "PublicIPv4:InUseAddress", ""),
	"aws_eks_cluster":         hourly("an EKS cluster", "AmazonEKS", "AmazonEKS-Hours:perCluster", "extended support"),
	"aws_lb":                  func(v values) bill { return balancer(cmp.Or(v.BalancerType, "application")) },
	"aws_alb":                 func(v values) bill { return balancer(cmp.Or(v.BalancerType, "application")) },
	"aws_elb":                 func(values) bill { return balancer("classic") },
	"aws_db_instance":         database,
	"aws_elasticache_cluster": cache,
}

func hourly(what, offer, usageType, besides string) func(values) bill {
	return func(values) bill {
		return bill{besides: besides, charges: []charge{{what, hoursInMonth, offer, func(p product) bool { return p.UsageType == usageType }}}}
	}
}

func instance(v values) bill {
	tenancy := map[string]string{"": "Shared", "default": "Shared", "dedicated": "Dedicated"}[v.Tenancy]
	switch {
	case v.InstanceType == "":
		return bill{obstacle: "its instance type is not known yet"}
	case len(v.Market) > 0 || tenancy == "":
		return bill{obstacle: "it is not billed on demand"}
	}
	b := bill{charges: []charge{{"Linux " + v.InstanceType, hoursInMonth, ec2, func(p product) bool {
		return strings.HasPrefix(p.Family, "Compute Instance") && p.InstanceType == v.InstanceType && unless(p.Tenancy, tenancy)
	}}}}
	if len(v.RootDevice) == 0 {
		v.RootDevice = []device{{}}
	}
	for _, d := range append(v.RootDevice, v.Devices...) {
		if disk := volume(d); disk.obstacle == "" {
			b.charges = append(b.charges, disk.charges...)
		} else {
			b.besides = "the volumes whose size comes from the image"
		}
	}
	return b
}

func volume(d device) bill {
	if d.Size == 0 {
		return bill{obstacle: "its size is not known yet"}
	}
	kind := cmp.Or(d.Type, "gp2")
	b := bill{charges: []charge{{fmt.Sprintf("%g GB of %s", d.Size, kind), d.Size, ec2, func(p product) bool {
		return p.Family == "Storage" && p.VolumeName == kind
	}}}}
	extra := func(quantity float64, unit, usageType string) {
		if quantity > 0 {
			b.charges = append(b.charges, charge{
				fmt.Sprintf("%g %s", quantity, unit), quantity, ec2, func(p product) bool { return p.UsageType == usageType },
			})
		}
	}
	switch kind {
	case "gp3":
		extra(d.IOPS-3000, "more IOPS", "EBS:VolumeP-IOPS.gp3")
		extra(d.Throughput-125, "more MiB/s", "EBS:VolumeP-Throughput.gp3")
	case "io1":
		extra(d.IOPS, "IOPS", "EBS:VolumeP-IOPS.piops")
	case "io2":
		extra(min(d.IOPS, 32000), "IOPS", "EBS:VolumeP-IOPS.io2")
		extra(min(d.IOPS, 64000)-32000, "more IOPS", "EBS:VolumeP-IOPS.io2.tier2")
		extra(d.IOPS-64000, "more IOPS", "EBS:VolumeP-IOPS.io2.tier3")
	}
	return b
}

func balancer(kind string) bill {
	family := strings.TrimSuffix("Load Balancer-"+kind, "-classic")
	return bill{besides: "traffic", charges: []charge{{"a load balancer (" + kind + ")", hoursInMonth, "AWSELB", func(p product) bool {
		return strings.EqualFold(p.Family, family) && p.UsageType == "LoadBalancerUsage"
	}}}}
}

func database(v values) bill {
	engine := map[string]string{"mysql": "MySQL", "postgres": "PostgreSQL", "mariadb": "MariaDB"}[v.Engine]
	disk := map[string]string{"gp2": "General Purpose", "gp3": "General Purpose-GP3", "standard": "Magnetic"}[cmp.Or(v.StorageType, "gp2")]
	switch {
	case engine == "":
		return bill{obstacle: "only MySQL, PostgreSQL and MariaDB are priced without infracost"}
	case disk == "" || v.StorageType == "" && v.IOPS > 0:
		return bill{obstacle: "provisioned IOPS are not priced without infracost"}
	case v.InstanceClass == "" || v.Storage == 0:
		return bill{obstacle: "its class or its size is not known yet"}
	}
	deployment := map[bool]string{false: "Single-AZ", true: "Multi-AZ"}[v.MultiAZ]
	return bill{besides: "backups and extra IOPS", charges: []charge{
		{deployment + " " + engine + " " + v.InstanceClass, hoursInMonth, "AmazonRDS", func(p product) bool {
			return p.Family == "Database Instance" && p.InstanceType == v.InstanceClass && p.DatabaseEngine == engine &&
				p.Deployment == deployment
		}},
		{fmt.Sprintf("%g GB of %s", v.Storage, cmp.Or(v.StorageType, "gp2")), v.Storage, "AmazonRDS", func(p product) bool {
			return p.Family == "Database Storage" && p.VolumeType == disk && p.Deployment == deployment &&
				(p.DatabaseEngine == engine || unless(p.DatabaseEngine, "Any"))
		}},
	}}
}

func cache(v values) bill {
	if v.NodeType == "" || v.Nodes == 0 || v.Engine == "" {
		return bill{obstacle: "its nodes are not known yet"}
	}
	return bill{charges: []charge{{fmt.Sprintf("%g of %s", v.Nodes, v.NodeType), v.Nodes * hoursInMonth,
		"AmazonElastiCache", func(p product) bool {
			return p.UsageType == "NodeUsage:"+v.NodeType && strings.EqualFold(p.CacheEngine, v.Engine)
		}}}}
}
