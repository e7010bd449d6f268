{{- define "loam.operatorUser" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "loam.serviceAccount" . }}
{{- end }}

{{/*
Matches this release's objects that have runs. Takes the root and a suffix of the resources, as a list.
It is empty if there are none.
*/}}
{{- define "loam.objectsWithRuns" -}}
{{- $root := first . }}
{{- $suffix := last . }}
{{- $rules := list }}
{{- range $controller, $group := dict "module" "app.terraform.io" "workspace" "app.terraform.io" "stack" "loam.dev" }}
  {{- if dig $controller "enabled" false $root.Values.controllers }}
    {{- $rules = append $rules (dict "apiGroups" (list $group) "resources" (list (print $controller "s" $suffix))) }}
  {{- end }}
{{- end }}
{{- with uniq $root.Values.offerings.groups }}
  {{- $rules = append $rules (dict "apiGroups" . "resources" (list (print "*" $suffix))) }}
{{- end }}
{{- with $rules }}
resourceRules:
  {{- range . }}
  - {{ merge . (dict "apiVersions" (list "*") "operations" (list "CREATE" "UPDATE")) | toJson }}
  {{- end }}
{{- with $root.Values.operator.watchedNamespaces }}
namespaceSelector:
  matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ uniq . | toJson }}}]
{{- end }}
{{- end }}
{{- end }}

{{/* Begins a ValidatingAdmissionPolicy, after its binding. Takes the root and the end of its name, as a list. */}}
{{- define "loam.policy" -}}
{{- $name := printf "%s-%s" (include "loam.clusterName" (first .)) (last .) }}
{{- $labels := include "loam.labels" (list (first .) "access") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
{{- end }}
