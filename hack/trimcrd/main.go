// Trimcrd removes the descriptions of the PodSpec in the AgentPool CRD, in each file that it is given.
// With them the CRD is too large for the annotation in which "kubectl apply" and Argo CD keep a copy.
package main

import (
	"log"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var podSpecFields = []string{
	"schema", "openAPIV3Schema", "properties", "spec", "properties", "agentDeployment", "properties", "spec", "properties",
}

func main() {
	for _, path := range os.Args[1:] {
		if err := trimFile(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

// trimFile works on the untyped document, so that all else stays as controller-gen wrote it.
func trimFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd map[string]any
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	versions, _, err := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
	if err != nil {
		return err
	}
	for _, version := range versions.([]any) {
		fields, _, err := unstructured.NestedFieldNoCopy(version.(map[string]any), podSpecFields...)
		if err != nil {
			return err
		}
		trim(fields)
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("---\n"), text...), 0o644)
}

func trim(node any) {
	schema, _ := node.(map[string]any)
	if _, isText := schema["description"].(string); isText {
		delete(schema, "description")
	}
	for _, child := range schema {
		trim(child)
	}
}
