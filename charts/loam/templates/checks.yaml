{{- /* What the values schema cannot say. This file renders nothing. */}}
{{- $rules := .Files.Get "rules.yaml" | fromYaml }}
{{- $enabled := false }}
{{- range $name, $controller := .Values.controllers }}
  {{- if not (hasKey $rules $name) }}
    {{- fail (printf "controllers.%s: there is no such controller; there are: %s" $name (keys $rules | sortAlpha | join ", ")) }}
  {{- end }}
  {{- $enabled = or $enabled $controller.enabled }}
{{- end }}
{{- if not $enabled }}
  {{- fail "controllers: at least one must be enabled" }}
{{- end }}

{{- if regexMatch "(hcp-terraform|terraform-cloud)-operator$" .Values.operator.image.repository }}
  {{- fail "operator.image names the HCP Terraform Operator's image; set it to loam's" }}
{{- end }}
{{- if and .Values.customCAcertificates (not (contains "-----BEGIN CERTIFICATE-----" (include "loam.customCA" .))) }}
  {{- fail "customCAcertificates must be PEM, or PEM in base64; for a file, use --set-file" }}
{{- end }}

{{- range .Values.offerings.groups }}
  {{- if or (has . (list "loam.dev" "app.terraform.io")) (regexMatch "(^|[.-])(k8s|kubernetes)\\.io$" .) }}
    {{- fail (printf "offerings.groups: %s is taken; name a group of your own, such as platform.example.com" .) }}
  {{- end }}
{{- end }}
{{- if and .Values.offerings.groups (not .Values.controllers.offering.enabled) }}
  {{- fail "offerings.groups needs controllers.offering.enabled" }}
{{- end }}
{{- if and .Values.approval.separateAuthor (not .Values.approval.enabled) }}
  {{- fail "approval.separateAuthor needs approval.enabled" }}
{{- end }}

{{- with .Values.server }}
  {{- if and .enabled .postgres (not .existingSecret) }}
    {{- fail "server.postgres needs server.existingSecret, with the keys database and encryption-key" }}
  {{- end }}
  {{- if and .enabled (gt (int .replicas) 1) (not .postgres) }}
    {{- fail "server.replicas above 1 needs server.postgres: each replica would have a database of its own" }}
  {{- end }}
{{- end }}

{{- if .Values.checkCRDs }}
  {{- range $plural := list "workspaces" "modules" "projects" }}
    {{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (printf "%s.app.terraform.io" $plural) }}
    {{- range dig "spec" "versions" list $crd }}
      {{- if and (eq .name "v1alpha2") (not (dig "schema" "openAPIV3Schema" "properties" "status" "properties" "conditions" "" .)) }}
        {{- fail (printf "The cluster's CRD %s is not loam's, and Helm does not upgrade CRDs. First run: loam crds | kubectl apply --server-side --force-conflicts -f -" $crd.metadata.name) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
