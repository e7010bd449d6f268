---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: variablesets.loam.dev
spec:
  group: loam.dev
  names:
    kind: VariableSet
    listKind: VariableSetList
    plural: variablesets
    singular: variableset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.id
      name: Set ID
      type: string
    - jsonPath: .spec.global
      name: Global
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VariableSet manages variables that many workspaces share.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: VariableSetSpec is the set as it should be.
            properties:
              adoptionPolicy:
                description: |-
                  What to do when a set of this name exists: never (the default) refuses, safe takes it over if
                  that deletes nothing from it, force takes it over regardless.
                enum:
                - never
                - safe
                - force
                type: string
              deletionPolicy:
                default: retain
                description: Whether deleting this object deletes the set.
                enum:
                - retain
                - destroy
                type: string
              description:
                description: What the set is for.
                type: string
              environmentVariables:
                description: Environment variables of runs. Remote ones that are not
                  listed are deleted.
                items:
                  description: Variable is a variable of a workspace or of a variable
                    set.
                  properties:
                    description:
                      description: What the variable is for.
                      minLength: 1
                      type: string
                    hcl:
                      default: false
                      description: Read the value as an HCL expression instead of
                        a string.
                      type: boolean
                    name:
                      description: Name of the variable.
                      maxLength: 128
                      minLength: 1
                      type: string
                    sensitive:
                      default: false
                      description: Store the value so that it cannot be read back.
                      type: boolean
                    value:
                      description: The value itself.
                      minLength: 1
                      type: string
                    valueFrom:
                      description: Where to read the value.
                      properties:
                        configMapKeyRef:
                          description: Key of a ConfigMap. The value is used as it
                            is.
                          properties:
                            key:
                              description: |-
                                The key to select from the ConfigMap's Data field.
                                Keys in the BinaryData field are not currently propagated to container env vars.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        moduleOutputRef:
                          description: Output of a Module, once that Module is Ready.
                            The value keeps its type and its sensitivity.
                          properties:
                            name:
                              description: Name of the Module object.
                              minLength: 1
                              type: string
                            output:
                              description: Name of an entry of its spec.outputs.
                              minLength: 1
                              type: string
                          required:
                          - name
                          - output
                          type: object
                        secretKeyRef:
                          description: Key of a Secret. White space around the value
                            is dropped.
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef
                          and moduleOutputRef
                        rule: '[has(self.secretKeyRef), has(self.configMapKeyRef),
                          has(self.moduleOutputRef)].exists_one(x, x)'
                      - message: secretKeyRef needs a name and a key
                        rule: '!has(self.secretKeyRef) || (has(self.secretKeyRef.name)
                          && size(self.secretKeyRef.name) > 0 && size(self.secretKeyRef.key)
                          > 0)'
                      - message: configMapKeyRef needs a name and a key
                        rule: '!has(self.configMapKeyRef) || (has(self.configMapKeyRef.name)
                          && size(self.configMapKeyRef.name) > 0 && size(self.configMapKeyRef.key)
                          > 0)'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value and valueFrom
                    rule: has(self.value) != has(self.valueFrom)
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: variable names must be unique
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              global:
                default: false
                description: Apply the set to every workspace of the organization.
                type: boolean
              name:
                description: Name of the remote set.
                minLength: 1
                type: string
              organization:
                description: Name of the organization.
                minLength: 1
                type: string
              priority:
                default: false
                description: Let the set's values win over those of workspaces and
                  runs.
                type: boolean
              projects:
                description: Projects whose workspaces inherit the set. It is detached
                  from projects that are not listed.
                items:
                  description: ProjectRef names a project by ID or by name.
                  properties:
                    id:
                      description: ID of the project.
                      pattern: ^prj-[a-zA-Z0-9]+$
                      type: string
                    name:
                      description: Name of the project.
                      minLength: 1
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of id and name
                    rule: has(self.id) != has(self.name)
                minItems: 1
                type: array
              terraformVariables:
                description: Input variables. Remote ones that are not listed are
                  deleted.
                items:
                  description: Variable is a variable of a workspace or of a variable
                    set.
                  properties:
                    description:
                      description: What the variable is for.
                      minLength: 1
                      type: string
                    hcl:
                      default: false
                      description: Read the value as an HCL expression instead of
                        a string.
                      type: boolean
                    name:
                      description: Name of the variable.
                      maxLength: 128
                      minLength: 1
                      type: string
                    sensitive:
                      default: false
                      description: Store the value so that it cannot be read back.
                      type: boolean
                    value:
                      description: The value itself.
                      minLength: 1
                      type: string
                    valueFrom:
                      description: Where to read the value.
                      properties:
                        configMapKeyRef:
                          description: Key of a ConfigMap. The value is used as it
                            is.
                          properties:
                            key:
                              description: |-
                                The key to select from the ConfigMap's Data field.
                                Keys in the BinaryData field are not currently propagated to container env vars.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        moduleOutputRef:
                          description: Output of a Module, once that Module is Ready.
                            The value keeps its type and its sensitivity.
                          properties:
                            name:
                              description: Name of the Module object.
                              minLength: 1
                              type: string
                            output:
                              description: Name of an entry of its spec.outputs.
                              minLength: 1
                              type: string
                          required:
                          - name
                          - output
                          type: object
                        secretKeyRef:
                          description: Key of a Secret. White space around the value
                            is dropped.
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef
                          and moduleOutputRef
                        rule: '[has(self.secretKeyRef), has(self.configMapKeyRef),
                          has(self.moduleOutputRef)].exists_one(x, x)'
                      - message: secretKeyRef needs a name and a key
                        rule: '!has(self.secretKeyRef) || (has(self.secretKeyRef.name)
                          && size(self.secretKeyRef.name) > 0 && size(self.secretKeyRef.key)
                          > 0)'
                      - message: configMapKeyRef needs a name and a key
                        rule: '!has(self.configMapKeyRef) || (has(self.configMapKeyRef.name)
                          && size(self.configMapKeyRef.name) > 0 && size(self.configMapKeyRef.key)
                          > 0)'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value and valueFrom
                    rule: has(self.value) != has(self.valueFrom)
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: variable names must be unique
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              token:
                description: API token that the operator uses for this object.
                properties:
                  secretKeyRef:
                    description: Key of a Secret in the object's namespace.
                    properties:
                      key:
                        description: The key of the secret to select from.  Must be
                          a valid secret key.
                        type: string
                      name:
                        default: ""
                        description: |-
                          Name of the referent.
                          This field is effectively required, but due to backwards compatibility is
                          allowed to be empty. Instances of this type with an empty value here are
                          almost certainly wrong.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                      optional:
                        description: Specify whether the Secret or its key must be
                          defined
                        type: boolean
                    required:
                    - key
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - secretKeyRef
                type: object
            required:
            - name
            - organization
            - token
            type: object
            x-kubernetes-validations:
            - message: a global set applies everywhere, so it takes no projects
              rule: '!self.global || !has(self.projects)'
          status:
            description: VariableSetStatus is what the operator last saw and did.
            properties:
              awaitedID:
                description: ID of a remote object that this object asks for, while
                  another object owns it.
                type: string
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              creating:
                description: Name of a remote object that the operator has set out
                  to create, until its ID is recorded.
                type: string
              id:
                description: ID of the remote set.
                type: string
              observedGeneration:
                description: Generation that the conditions describe.
                format: int64
                type: integer
              variables:
                description: Variables as last written.
                items:
                  description: VariableStatus records what was last written to a remote
                    variable.
                  properties:
                    category:
                      description: Either terraform or env.
                      type: string
                    id:
                      description: Remote ID.
                      type: string
                    name:
                      description: Name of the variable.
                      type: string
                    valueID:
                      description: Hash of the value, keyed with the UID of the object
                        that holds it.
                      type: string
                    versionID:
                      description: Remote version, which changes with every write.
                      type: string
                  required:
                  - category
                  - id
                  - name
                  - valueID
                  - versionID
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
