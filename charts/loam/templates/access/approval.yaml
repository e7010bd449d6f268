{{- $objects := include "loam.objectsWithRuns" (list . "") }}
{{- if and .Values.approval.enabled $objects }}
{{- include "loam.policy" (list . "approval") }}
spec:
  failurePolicy: Fail
  matchConstraints: {{- $objects | trim | nindent 4 }}
  variables:
    - {name: caller, expression: request.userInfo.username}
    - {name: isOperator, expression: "variables.caller == '{{ include "loam.operatorUser" . }}'"}
    - {name: now, expression: "object.metadata.?annotations.orValue({})"}
    - {name: before, expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"}
    - {name: plan, expression: "variables.now[?'loam.dev/approve'].orValue('')"}
    - {name: name, expression: "variables.now[?'loam.dev/approved-by'].orValue('')"}
    - {name: nameChanges, expression: "variables.name != variables.before[?'loam.dev/approved-by'].orValue('')"}
    # Whoever applies an approval again as it stands, or takes it away, approves nothing.
    - name: approves
      expression: variables.plan != '' && (variables.nameChanges || variables.plan != variables.before[?'loam.dev/approve'].orValue(''))
    - {name: mayApprove, expression: "authorizer.requestResource.check('approve').allowed()"}
    - {name: specChanges, expression: "oldObject == null || object.?spec != oldObject.?spec"}
    - {name: decisions, expression: "['loam.dev/approve', 'loam.dev/approved-by', 'loam.dev/cancel']"}
    - name: onlyDecides
      expression: >-
        !variables.specChanges &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        variables.now.all(key, key in variables.decisions || variables.now[?key] == variables.before[?key]) &&
        variables.before.all(key, key in variables.decisions || key in variables.now)
    - name: automates
      expression: >-
        oldObject != null && request.resource.group in ['app.terraform.io', 'loam.dev'] &&
        [object, oldObject].map(o, dyn(o).spec.?managedWorkspace.orValue(dyn(o).spec).?applyMethod.orValue('') == 'auto') == [true, false]
    {{- if .Values.approval.separateAuthor }}
    - {name: author, expression: "variables.now[?'loam.dev/author'].orValue('')"}
    {{- end }}
  validations:
    # The operator knows that this policy is in force by the start of this message, so it comes first.
    - expression: variables.name in ['', variables.caller] || !(variables.approves || variables.nameChanges)
      messageExpression: "'loam.dev/approved-by must be your own name, ' + variables.caller"
      reason: Forbidden
    - expression: "!variables.approves || variables.mayApprove"
      messageExpression: "variables.caller + ' may not approve: that takes the verb approve on ' + request.resource.resource"
      reason: Forbidden
    - expression: "!variables.approves || variables.name != ''"
      messageExpression: "'an approval needs the annotation loam.dev/approved-by=' + variables.caller + ', which kubectl loam approve sets'"
      reason: Forbidden
    - expression: variables.isOperator || !variables.automates || variables.mayApprove
      messageExpression: "'changing applyMethod to auto takes the verb approve on ' + request.resource.resource"
      reason: Forbidden
    # An approver needs the verb patch, which would otherwise let them change anything.
    - expression: >-
        oldObject == null || variables.isOperator || variables.onlyDecides ||
        authorizer.requestResource.check('update').allowed() || !variables.mayApprove
      message: an approver who lacks the verb update can only approve, discard and cancel
      reason: Forbidden
    {{- if .Values.approval.separateAuthor }}
    - expression: >-
        variables.isOperator || variables.author == variables.caller ||
        (!variables.specChanges && variables.author == variables.before[?'loam.dev/author'].orValue(''))
      messageExpression: "'this change needs the annotation loam.dev/author=' + variables.caller"
      reason: Forbidden
    - expression: "!variables.approves || variables.author != ''"
      message: the object names no author; whoever changed it last has to set the annotation loam.dev/author to their own name
      reason: Forbidden
    - expression: >-
        !variables.approves || (variables.author != variables.caller &&
        (oldObject == null || !(variables.caller in oldObject.?status.?authors.orValue([]))))
      messageExpression: "variables.caller + ' is an author of this change, so somebody else has to approve it'"
      reason: Forbidden
    {{- end }}
{{- end }}
