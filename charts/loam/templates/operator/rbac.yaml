{{- /* Takes root, name, rules, and a namespace, which is empty for the whole cluster. */}}
{{- define "loam.grant" }}
{{- $kind := ternary "Role" "ClusterRole" (ne .namespace "") }}
{{- $metadata := dict "name" .name "labels" (include "loam.labels" (list .root "operator") | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "loam.serviceAccount" .root | quote }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}

{{- define "loam.commonRules" }}
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
{{- end }}

{{- /* The UID of this namespace tells the cluster from others. */}}
{{- define "loam.identityRules" }}
- {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
{{- end }}

{{- /* What the instances of Offerings take in each namespace. */}}
{{- define "loam.instanceRules" }}
{{- with uniq .Values.offerings.groups }}
- {apiGroups: {{ toJson . }}, resources: ["*"], verbs: [get, list, watch, patch]}
- {apiGroups: {{ toJson . }}, resources: ["*/finalizers"], verbs: [update]}
- {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [app.terraform.io], resources: [modules, workspaces], verbs: [get, list, watch]}
- {apiGroups: [loam.dev], resources: [policysets, stacks, variablesets], verbs: [get, list]}
{{- end }}
{{- end }}

{{- /* What Offerings and Teams take outside any namespace. Without a group, an operator for all namespaces only tells each Offering so. */}}
{{- define "loam.clusterRules" }}
{{- $groups := .Values.offerings.groups }}
{{- if and .Values.controllers.offering.enabled (or $groups (not .Values.operator.watchedNamespaces)) }}
- {apiGroups: [loam.dev], resources: [offerings], verbs: [get, list, watch, patch]}
- {apiGroups: [loam.dev], resources: [offerings/status], verbs: [patch]}
- {apiGroups: [loam.dev], resources: [offerings/finalizers], verbs: [update]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
{{- end }}
{{- if $groups }}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, patch, update, delete]}
{{- /* A CRD is changed or deleted only after a look at all of its objects, also in namespaces that are not watched. */}}
- {apiGroups: {{ toJson (uniq $groups) }}, resources: ["*"], verbs: [list]}
{{- end }}
{{- if or $groups .Values.controllers.team.enabled }}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
{{- end }}
{{- end }}

{{- define "loam.leaseRules" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ .Values.operator.leaseName | quote }}], verbs: [get, update]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
{{- end }}

{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "loam.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loam.labels" (list . "operator") | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := print (include "loam.commonRules" .) (include "loam.instanceRules" .) | fromYamlArray }}
{{- range $name, $own := .Files.Get "rules.yaml" | fromYaml }}
  {{- if dig $name "enabled" false $.Values.controllers }}
    {{- $rules = concat $rules $own }}
  {{- end }}
{{- end }}
{{- range .Values.operator.watchedNamespaces | uniq | default (list "") }}
  {{- include "loam.grant" (dict "root" $ "name" (include "loam.clusterName" $) "namespace" . "rules" (uniq $rules)) }}
{{- end }}
{{- include "loam.grant" (dict "root" . "name" (printf "%s-identity" (include "loam.clusterName" .)) "namespace" "" "rules" (include "loam.identityRules" . | fromYamlArray)) }}
{{- with include "loam.clusterRules" . | fromYamlArray }}
  {{- include "loam.grant" (dict "root" $ "name" (printf "%s-self-service" (include "loam.clusterName" $)) "namespace" "" "rules" .) }}
{{- end }}
{{- include "loam.grant" (dict "root" . "name" (printf "%s-leader-election" (include "loam.name" .)) "namespace" .Release.Namespace "rules" (include "loam.leaseRules" . | fromYamlArray)) }}
{{- end }}
