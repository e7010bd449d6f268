package v1alpha2

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// DerivedName returns the name of an object that the operator makes for another. Where that would be too long for
// Kubernetes, the other's name is cut, and a hash of it keeps names apart.
func DerivedName(prefix, name, suffix string) string {
	return prefix + fit(name, validation.DNS1123SubdomainMaxLength-len(prefix)-len(suffix)) + suffix
}

// LabelValue returns an object's name as the value of a label, cut like a DerivedName.
func LabelValue(name string) string { return fit(name, validation.LabelValueMaxLength) }

var notInKey = regexp.MustCompile(`[^-._a-zA-Z0-9]|^\.`)

// OutputKey returns the key of an output in a ConfigMap or a Secret. In a name that cannot be one, underscores replace
// the characters at fault, and a hash of the name follows.
func OutputKey(name string) string {
	if len(validation.IsConfigMapKey(name)) == 0 {
		return name
	}
	return withHash(notInKey.ReplaceAllString(name, "_"), name, validation.DNS1123SubdomainMaxLength)
}

func fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return withHash(name, name, limit)
}

func withHash(text, original string, limit int) string {
	hash := fmt.Sprintf("-%.5x", sha256.Sum256([]byte(original)))
	return strings.TrimRight(text[:min(len(text), limit-len(hash))], ".-") + hash
}
