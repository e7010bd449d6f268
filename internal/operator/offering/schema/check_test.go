package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// orders are specs for database, with what the checker says of each.
var orders = map[string]string{
	"size: small, extra: {any: [thing, 1]}": "",
	"size: large, extra: 1, namespace: null, größe: [a, 1], a__b__c: false, password: {secretKeyRef: {name: db, key: pw}}": "",
	"size: small, extra: a, disks: {a: {kind: null}, b: {kind: ssd, backup: {days: 7.5, tags: [x]}}}, subnets: [subnet-1]": "",
	"valuesFrom: {size: {configMapKeyRef: {name: a, key: b}}, extra: {outputRef: {kind: Net, name: a, output: b}}}":        "",
	"size: small, extra: a, restartedAt: now, deletionPolicy: retain":                                                      "",

	"size: small":                          "spec.extra: it is required",
	"extra: 1":                             "spec.size: it is required",
	"size: huge, extra: 1":                 `spec.size: The size is one of small, large, and 100% not "huge".`,
	"size: 1, extra: 1":                    `spec.size: must be of type string: "integer"`,
	"size: small, extra: 1, sise: 1":       "spec.sise: there is no such field",
	"size: small, extra: 1, größe: [a]":    "spec.größe: should have at least 2 items",
	"size: small, extra: 1, password: abc": `spec.password: must be of type object: "string"`,

	"size: small, extra: 1, disks: {a: {}}":                           "spec.disks.a.kind: it is required",
	"size: small, extra: 1, disks: {a: {kind: a, backup: {days: 1}}}": "spec.disks: Keep backups for a week.",

	"size: small, extra: 1, subnets: [vpc-1]":        `spec.subnets[0]: should match '(?:^subnet-[0-9a-f]+$)|[^\x00-\x{2ff}]'`,
	"size: small, extra: 1, deletionPolicy: destroy": `spec.deletionPolicy: supported values: "retain"`,
	"size: small, extra: 1, valuesFrom: {disks: {}}": "spec.valuesFrom.disks: should have at least 1 properties",

	"size: small, extra: 1, valuesFrom: {password: {configMapKeyRef: {name: a, key: b}}}": "spec.valuesFrom: " +
		"password is no input, or is a sensitive one",
	"size: small, extra: 1, valuesFrom: {extra: {configMapKeyRef: {name: a, key: b}}}": "spec.valuesFrom: " +
		"extra is also set in the spec itself",
	"size: small, extra: 1, a__b__c: true, valuesFrom: {a__b__c: {configMapKeyRef: {name: a, key: b}}}": "spec.valuesFrom: " +
		"a__b__c is also set in the spec itself",
}

func TestCheckerNamesTheFieldAtFault(t *testing.T) {
	checker := newChecker(t, generate(t, "", database))
	for spec, want := range orders {
		assert.Equal(t, want, check(t, checker, spec), spec)
	}
}
