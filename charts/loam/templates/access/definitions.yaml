{{- /* RBAC cannot limit the right to write CRDs to some groups. */}}
{{- with uniq .Values.offerings.groups }}
{{- include "loam.policy" (list $ "definitions") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: ["*"], resources: [customresourcedefinitions], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - {name: the-operator, expression: "request.userInfo.username == '{{ include "loam.operatorUser" $ }}'"}
  validations:
    - expression: '(object == null ? oldObject : object).spec.group in {{ toJson . }}'
      message: loam's operator writes CRDs only in the groups that the chart's offerings.groups names
      reason: Forbidden
{{- end }}
