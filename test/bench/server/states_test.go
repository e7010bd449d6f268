//go:build bench

package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// resourceShapes are resources as the AWS provider stores them. Each # becomes a random hexadecimal digit, and each @ a number.
var resourceShapes = map[string]string{
	"aws_instance": `"ami":"ami-0#######89abcdef0","arn":"arn:aws:ec2:eu-west-1:123456789012:instance/i-0################",
		"associate_public_ip_address":false,"availability_zone":"eu-west-1a",
		"capacity_reservation_specification":[{"capacity_reservation_preference":"open","capacity_reservation_target":[]}],
		"cpu_options":[{"amd_sev_snp":"","core_count":1,"threads_per_core":2}],"credit_specification":[{"cpu_credits":"unlimited"}],
		"disable_api_stop":false,"disable_api_termination":false,"ebs_block_device":[],"ebs_optimized":true,
		"enclave_options":[{"enabled":false}],"ephemeral_block_device":[],"get_password_data":false,"hibernation":false,"host_id":"",
		"iam_instance_profile":"service-@","id":"i-0################","instance_initiated_shutdown_behavior":"stop",
		"instance_state":"running","instance_type":"t3.medium","ipv6_address_count":0,"ipv6_addresses":[],"key_name":"","launch_template":[],
		"maintenance_options":[{"auto_recovery":"default"}],"metadata_options":[{"http_endpoint":"enabled","http_protocol_ipv6":"disabled",
		"http_put_response_hop_limit":2,"http_tokens":"required","instance_metadata_tags":"disabled"}],"monitoring":false,
		"network_interface":[],"outpost_arn":"","password_data":"","placement_group":"","placement_partition_number":0,
		"primary_network_interface_id":"eni-0################","private_dns":"ip-10-#-##-##.eu-west-1.compute.internal",
		"private_ip":"10.#.##.##","public_dns":"","public_ip":"","root_block_device":[{"delete_on_termination":true,
		"device_name":"/dev/xvda","encrypted":true,"iops":3000,"kms_key_id":"arn:aws:kms:eu-west-1:123456789012:key/1f0e6c2a-77b1",
		"tags":{},"throughput":125,"volume_id":"vol-0################","volume_size":30,"volume_type":"gp3"}],"secondary_private_ips":[],
		"security_groups":[],"source_dest_check":true,"subnet_id":"subnet-0a1b2c3d4e5f6a7b#","tags":{"Name":"service-@","Team":"web"},
		"tags_all":{"Environment":"production","Name":"service-@","Team":"web"},"tenancy":"default","timeouts":null,
		"user_data":"########################################","vpc_security_group_ids":["sg-0################"]`,
	"aws_iam_role": `"arn":"arn:aws:iam::123456789012:role/service-@",
		"assume_role_policy":"{\"Statement\":[{\"Action\":\"sts:AssumeRole\"}]}",
		"create_date":"2026-0#-1#T1#:2#:3#Z","description":"","force_detach_policies":false,"id":"service-@","inline_policy":[],
		"managed_policy_arns":["arn:aws:iam::123456789012:policy/service-@"],"max_session_duration":3600,"name":"service-@","name_prefix":"",
		"path":"/","permissions_boundary":"","tags":{},"tags_all":{"Environment":"production"},"unique_id":"AROA#################"`,
	"aws_vpc_security_group_ingress_rule": `"arn":"arn:aws:ec2:eu-west-1:123456789012:security-group-rule/sgr-0################",
		"cidr_ipv4":"10.#.0.0/16","cidr_ipv6":null,"description":"to service-@","from_port":443,"id":"sgr-0################",
		"ip_protocol":"tcp","prefix_list_id":null,"referenced_security_group_id":null,"security_group_id":"sg-0################",
		"tags":null,"tags_all":{"Environment":"production"},"to_port":443`,
}

// stateOf returns a state of at least a size, laid out as the engines do, whose serial is 100000.
func stateOf(size int) []byte {
	const provider = `"provider":"provider[\"registry.opentofu.org/hashicorp/aws\"]"`
	var shapes []string
	for _, kind := range []string{"aws_instance", "aws_iam_role", "aws_vpc_security_group_ingress_rule"} {
		var indented bytes.Buffer
		text := fmt.Sprintf(`{"module":"module.service_@","mode":"managed","type":%q,"name":"this",%s,"instances":[{"schema_version":1,
			"attributes":{%s},"sensitive_attributes":[],"private":"bnVsbA==","dependencies":["aws_vpc.main"]}]}`,
			kind, provider, resourceShapes[kind])
		if err := json.Indent(&indented, []byte(text), "    ", "  "); err != nil {
			panic(err)
		}
		shapes = append(shapes, "\n    "+indented.String()+",")
	}
	state := []byte(`{"version": 4, "serial": 100000, "lineage": "one", "outputs": {}, "resources": [`)
	random, all := rand.New(rand.NewPCG(1, 1)), strings.Join(shapes, "")
	for i := 0; len(state) < size; i++ {
		for _, char := range []byte(strings.ReplaceAll(all, "@", fmt.Sprint(i))) {
			if char == '#' {
				char = "0123456789abcdef"[random.IntN(16)]
			}
			state = append(state, char)
		}
	}
	return append(state[:len(state)-1], "]}"...)
}

var serialOf = regexp.MustCompile(`"serial": (\d{6})`)

// withSerial changes a state in place.
func withSerial(state []byte, later int) []byte {
	copy(state[serialOf.FindSubmatchIndex(state[:100])[2]:], fmt.Sprint(100000+later))
	return state
}
