{{- /* Where the cluster can, it writes the author's name itself. Elsewhere the policy in approval.yaml asks the author to. */}}
{{- $objects := include "loam.objectsWithRuns" (list . "") }}
{{- $version := "" }}
{{- range list "v1beta1" "v1" }}
  {{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}
    {{- $version = . }}
  {{- end }}
{{- end }}
{{- if and .Values.approval.separateAuthor $objects $version }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ include "loam.clusterName" . }}-author
  labels: {{- include "loam.labels" (list . "access") | nindent 4 }}
spec:
  policyName: {{ include "loam.clusterName" . }}-author
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ include "loam.clusterName" . }}-author
  labels: {{- include "loam.labels" (list . "access") | nindent 4 }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints: {{- $objects | trim | nindent 4 }}
  matchConditions:
    - {name: not-the-operator, expression: "request.userInfo.username != '{{ include "loam.operatorUser" . }}'"}
    - {name: spec-changes, expression: "oldObject == null || object.?spec != oldObject.?spec"}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          has(object.metadata.annotations) ?
          [JSONPatch{op: 'add', path: '/metadata/annotations/loam.dev~1author', value: request.userInfo.username}] :
          [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'loam.dev/author': request.userInfo.username}}]
{{- end }}
