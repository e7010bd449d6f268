{{- if .Values.rbac.userRoles }}
{{- $read := list "get" "list" "watch" }}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}

{{- $withRuns := list
  (dict "apiGroups" (list "app.terraform.io") "resources" (list "modules" "workspaces"))
  (dict "apiGroups" (list "loam.dev") "resources" (list "stacks")) }}
{{- with uniq .Values.offerings.groups }}
  {{- $withRuns = append $withRuns (dict "apiGroups" . "resources" (list "*")) }}
{{- end }}
{{- $shared := list
  (dict "apiGroups" (list "app.terraform.io") "resources" (list "agentpools" "agenttokens" "projects" "runscollectors"))
  (dict "apiGroups" (list "loam.dev") "resources" (list "policysets" "variablesets")) }}
{{- $platforms := list (dict "apiGroups" (list "loam.dev") "resources" (list "offerings" "teams")) }}
{{- /* The plugin reads plans and logs from ConfigMaps. */}}
{{- $reports := list (dict "apiGroups" (list "") "resources" (list "configmaps")) }}

{{- /* Each role reads what a viewer does. Its grants are pairs of resources and verbs. */}}
{{- $viewing := list (list (concat $withRuns $shared) $read) (list $reports (list "get")) }}
{{- $roles := dict
  "viewer" (dict "into" "view" "grants" list)
  "developer" (dict "into" "edit" "grants" (list (list $withRuns $write)))
  "approver" (dict "into" "admin" "grants" (list (list $withRuns (list "approve" "patch"))))
  "platform" (dict "grants" (list (list $platforms $read) (list (concat $withRuns $shared $platforms) $write) (list $withRuns (list "approve")))) }}

{{- range $name, $role := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "loam.clusterName" $ }}-{{ $name }}
  labels:
    {{- include "loam.labels" (list $ "access") | nindent 4 }}
    {{- with $role.into }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    {{- end }}
rules:
  {{- range $grant := concat $viewing $role.grants }}
  {{- range first $grant }}
  - {{ merge (dict "verbs" (last $grant)) . | toJson }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
