---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.terraform.io/crd-schema-version: v25.11.0
  name: agenttokens.app.terraform.io
spec:
  group: app.terraform.io
  names:
    kind: AgentToken
    listKind: AgentTokenList
    plural: agenttokens
    singular: agenttoken
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.agentPool.name
      name: Pool Name
      type: string
    - jsonPath: .status.agentPool.id
      name: Pool ID
      type: string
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
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: AgentToken keeps tokens of an existing agent pool in a Secret.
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
            description: AgentTokenSpec lists the tokens that should exist.
            properties:
              agentPool:
                description: The pool that the tokens are for.
                properties:
                  id:
                    description: ID of the agent pool.
                    pattern: ^apool-[a-zA-Z0-9]+$
                    type: string
                  name:
                    description: Name of the agent pool.
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of id and name
                  rule: has(self.id) != has(self.name)
              agentTokens:
                description: Tokens to keep in the Secret.
                items:
                  description: PoolToken is one token of an agent pool.
                  properties:
                    createdAt:
                      description: When the token was made, in seconds since 1970.
                        In the status only.
                      format: int64
                      type: integer
                    id:
                      description: ID of the token. In the status only, and absent
                        while the token is being made.
                      pattern: ^at-[a-zA-Z0-9]+$
                      type: string
                    lastUsedAt:
                      description: When the token was last used, in seconds since
                        1970. In the status only.
                      format: int64
                      type: integer
                    name:
                      description: The token's key in the Secret, and its remote description.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: each name may be listed once
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
                - message: set only name; id, createdAt and lastUsedAt belong to the
                    status
                  rule: self.all(t, !has(t.id) && !has(t.createdAt) && !has(t.lastUsedAt))
              deletionPolicy:
                default: retain
                description: 'What deleting this object does: retain leaves the tokens
                  and the Secret, destroy revokes the tokens.'
                enum:
                - retain
                - destroy
                type: string
              managementPolicy:
                default: merge
                description: 'What becomes of the pool''s other tokens: merge leaves
                  them, owner revokes those that no other object owns.'
                enum:
                - merge
                - owner
                type: string
              organization:
                description: Name of the organization.
                minLength: 1
                type: string
              secretName:
                description: Name of the Secret, which gets one key for each token.
                minLength: 1
                type: string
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
            - agentPool
            - agentTokens
            - organization
            - secretName
            - token
            type: object
          status:
            description: AgentTokenStatus is what the operator last saw.
            properties:
              agentPool:
                description: The pool that spec.agentPool names.
                properties:
                  id:
                    description: ID of the agent pool.
                    pattern: ^apool-[a-zA-Z0-9]+$
                    type: string
                  name:
                    description: Name of the agent pool.
                    minLength: 1
                    type: string
                type: object
              agentTokens:
                description: The tokens in the Secret.
                items:
                  description: PoolToken is one token of an agent pool.
                  properties:
                    createdAt:
                      description: When the token was made, in seconds since 1970.
                        In the status only.
                      format: int64
                      type: integer
                    id:
                      description: ID of the token. In the status only, and absent
                        while the token is being made.
                      pattern: ^at-[a-zA-Z0-9]+$
                      type: string
                    lastUsedAt:
                      description: When the token was last used, in seconds since
                        1970. In the status only.
                      format: int64
                      type: integer
                    name:
                      description: The token's key in the Secret, and its remote description.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                type: array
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
              observedGeneration:
                description: Generation that the conditions describe.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
