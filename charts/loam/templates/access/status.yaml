{{- /* RBAC cannot grant every resource of a group without their status, from which the operator takes an instance's workspace. */}}
{{- $groups := uniq .Values.offerings.groups }}
{{- $statuses := include "loam.objectsWithRuns" (list . "/status") }}
{{- if and $statuses (or $groups .Values.approval.enabled) }}
{{- include "loam.policy" (list . "status") }}
spec:
  failurePolicy: Fail
  matchConstraints: {{- $statuses | trim | nindent 4 }}
  matchConditions:
    - {name: not-the-operator, expression: "request.userInfo.username != '{{ include "loam.operatorUser" . }}'"}
  validations:
    - expression: request.resource.group in ['app.terraform.io', 'loam.dev']
      message: only loam's operator writes the status of an Offering's instance
      reason: Forbidden
    - expression: object.?status.?approval == oldObject.?status.?approval && object.?status.?authors == oldObject.?status.?authors
      message: only loam's operator writes status.approval and status.authors
      reason: Forbidden
{{- end }}
