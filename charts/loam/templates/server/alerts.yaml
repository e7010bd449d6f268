{{- if and .Values.server.enabled (.Values.server.prometheusRule).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "loam.name" . }}-server
  namespace: {{ .Release.Namespace }}
  labels: {{ include "loam.labels" (list . "server") | fromYaml | merge (dict) (.Values.server.prometheusRule.labels | default dict) | toJson }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
