{{- if .Values.server.enabled }}
{{- $component := list . "agent" }}
{{- $agents := .Values.server.agents }}
# A StatefulSet, so that state which an agent could not deliver is still there when its Pod returns.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "loam.name" . }}-agent
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loam.labels" $component | nindent 4 }}
spec:
  serviceName: {{ include "loam.name" . }}-agent
  replicas: {{ $agents.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "loam.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "loam.selector" $component | nindent 8 }}
    spec:
      {{- with $agents.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- else }}
      automountServiceAccountToken: false
      {{- end }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ $agents.terminationGracePeriodSeconds }}
      securityContext: {{ toJson .Values.server.securityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      containers:
        - name: agent
          {{- include "loam.image" . | nindent 10 }}
          command: [loam, agent]
          env:
            - {name: TFC_ADDRESS, value: {{ include "loam.server.url" . | quote }}}
            - name: TFC_AGENT_TOKEN
              valueFrom: {secretKeyRef: {name: {{ include "loam.server.secret" . | quote }}, key: agent-token}}
            - {name: TFC_AGENT_DATA_DIR, value: /var/lib/loam/agent}
            - {name: LOAM_AGENT_GRACE_PERIOD, value: {{ $agents.terminationGracePeriodSeconds }}s}
            - {name: LOAM_AGENT_SANDBOX, value: {{ ternary "on" "off" $agents.sandbox | quote }}}
            - {name: LOAM_AGENT_SCRATCH, value: "/tmp,/dev/shm"}
            - {name: HOME, value: /var/lib/loam}
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/loam/server-ca"}
            {{- include "loam.env" $agents.env | indent 12 }}
          resources: {{ toJson $agents.resources }}
          {{- include "loam.server.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/loam}
            - {name: server-ca, mountPath: /etc/loam/server-ca, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: server-ca
          secret:
            secretName: {{ include "loam.server.tlsSecret" . | quote }}
            items: [{key: ca.crt, path: ca.crt}]
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
  volumeClaimTemplates: {{- include "loam.server.claim" $agents.storage | nindent 4 }}
{{- end }}
