---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: policysets.loam.dev
spec:
  group: loam.dev
  names:
    kind: PolicySet
    listKind: PolicySetList
    plural: policysets
    singular: policyset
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
        description: PolicySet manages checks that every run beneath it must pass.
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
            description: PolicySetSpec is the set as it should be.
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
              checks:
                description: The checks, as in a loam.yaml. Their paths are those
                  of the files. Only loam's server runs them.
                minProperties: 1
                properties:
                  cost:
                    description: Estimate the monthly cost.
                    properties:
                      enforcement:
                        description: Whether it blocks. By default it does.
                        enum:
                        - advisory
                        - mandatory
                        type: string
                      estimator:
                        description: By default infracost, where the agent has it
                          and its key.
                        enum:
                        - infracost
                        - aws
                        type: string
                      maxMonthly:
                        description: The most that a workspace or a component may
                          cost in a month.
                        minimum: 0
                        type: number
                      priceLists:
                        description: Paths of AWS price list files, in place of downloads.
                        items:
                          type: string
                        type: array
                      requirePrices:
                        description: Fail when a resource could not be priced.
                        type: boolean
                    type: object
                  lint:
                    description: Run tflint.
                    properties:
                      config:
                        description: Path of a .tflint.hcl, in place of plugins and
                          rules.
                        type: string
                      enforcement:
                        description: Whether it blocks. By default it does.
                        enum:
                        - advisory
                        - mandatory
                        type: string
                      ignoreComments:
                        description: Let a module's tflint-ignore comments count.
                        type: boolean
                      minSeverity:
                        description: Drop lesser findings.
                        enum:
                        - LOW
                        - MEDIUM
                        - HIGH
                        - CRITICAL
                        type: string
                      plugins:
                        description: Rule sets to enable.
                        items:
                          description: LintPlugin is a rule set of tflint's.
                          properties:
                            name:
                              description: Name of the plugin.
                              type: string
                            preset:
                              description: The rules to start from, for the plugin
                                terraform.
                              enum:
                              - recommended
                              - all
                              type: string
                            source:
                              description: Where tflint downloads it.
                              type: string
                            version:
                              description: Its version.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      rules:
                        additionalProperties:
                          type: boolean
                        description: Rules to turn on or off, by name.
                        type: object
                    type: object
                  policies:
                    description: Bundles of Rego to evaluate.
                    items:
                      description: PolicyCheck is a bundle of Rego.
                      properties:
                        decision:
                          description: The rule that holds the violations. By default
                            those in policies.hcl, or else terraform/deny.
                          type: string
                        enforcement:
                          description: Whether it blocks. By default policies.hcl
                            says, and without that file it does.
                          enum:
                          - advisory
                          - mandatory
                          type: string
                        name:
                          description: What reports call it.
                          type: string
                        path:
                          description: Path of a directory, an archive or one .rego
                            file. "." is all files.
                          minLength: 1
                          type: string
                        timeout:
                          description: Time limit of each decision, as in 10s.
                          type: string
                      required:
                      - path
                      type: object
                    type: array
                  security:
                    description: Run trivy or tfsec.
                    properties:
                      enforcement:
                        description: Whether it blocks. By default it does.
                        enum:
                        - advisory
                        - mandatory
                        type: string
                      exclude:
                        description: Rules whose findings are dropped.
                        items:
                          type: string
                        type: array
                      ignoreComments:
                        description: Let a module's tfsec:ignore and trivy:ignore
                          comments count.
                        type: boolean
                      minSeverity:
                        description: Drop lesser findings.
                        enum:
                        - LOW
                        - MEDIUM
                        - HIGH
                        - CRITICAL
                        type: string
                      scanner:
                        description: By default trivy, or tfsec where only that is
                          installed.
                        enum:
                        - trivy
                        - tfsec
                        type: string
                    type: object
                  sources:
                    description: Limit where modules and providers come from, before
                      any of their code runs.
                    properties:
                      enforcement:
                        description: Whether it blocks. By default it does.
                        enum:
                        - advisory
                        - mandatory
                        type: string
                      modules:
                        description: The sources of modules, as in git::https://github.com/acme/*.
                          Unset, all are allowed.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      providers:
                        description: The sources of providers, as in hashicorp/aws.
                          Unset, all are allowed.
                        items:
                          type: string
                        minItems: 1
                        type: array
                    type: object
                  tags:
                    description: Give tags to every resource that takes them.
                    properties:
                      enforcement:
                        description: Whether a resource that is left without one blocks.
                          By default it does.
                        enum:
                        - advisory
                        - mandatory
                        type: string
                      overwrite:
                        description: Let them win over a resource's own tag of the
                          same key.
                        type: boolean
                      values:
                        additionalProperties:
                          type: string
                        description: The tags.
                        minProperties: 1
                        type: object
                    required:
                    - values
                    type: object
                type: object
              deletionPolicy:
                default: retain
                description: Whether deleting this object deletes the set. A set that
                  is retained goes on guarding.
                enum:
                - retain
                - destroy
                type: string
              description:
                description: What the set is for.
                type: string
              excludedProjects:
                description: Projects that are exempt.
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
              excludedWorkspaces:
                description: Workspaces that are exempt.
                items:
                  description: WorkspaceRef names a remote workspace by ID or by name.
                  properties:
                    id:
                      description: ID of the workspace.
                      pattern: ^ws-[a-zA-Z0-9]+$
                      type: string
                    name:
                      description: Name of the workspace.
                      minLength: 1
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of id and name
                    rule: has(self.id) != has(self.name)
                minItems: 1
                type: array
              files:
                additionalProperties:
                  type: string
                description: 'Files to upload: the content of each, by its path. Rego
                  among them is evaluated, unless checks.policies says which.'
                minProperties: 1
                type: object
              filesFrom:
                description: ConfigMap that holds files to upload.
                properties:
                  configMap:
                    description: Name of a ConfigMap in the object's namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  items:
                    description: The keys to take, and the path of each. Without it,
                      every key is a file of that name.
                    items:
                      description: StackFileItem places one key of a ConfigMap.
                      properties:
                        key:
                          description: Key of the ConfigMap.
                          minLength: 1
                          type: string
                        path:
                          description: Path of the file.
                          maxLength: 255
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: a path must be relative, without ..
                            rule: '!self.startsWith(''/'') && !(''/'' + self + ''/'').contains(''/../'')'
                      required:
                      - key
                      - path
                      type: object
                    maxItems: 1024
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
                required:
                - configMap
                type: object
              global:
                default: false
                description: Apply the set to every workspace and Stack of the organization.
                type: boolean
              name:
                description: Name of the remote set.
                pattern: ^[A-Za-z0-9_-]{1,90}$
                type: string
              organization:
                description: Name of the organization.
                minLength: 1
                type: string
              overridable:
                default: false
                description: Let a run that the set blocks wait for an override, instead
                  of ending.
                type: boolean
              projects:
                description: Projects whose workspaces and Stacks are under the set.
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
              workspaces:
                description: Workspaces that are under the set.
                items:
                  description: WorkspaceRef names a remote workspace by ID or by name.
                  properties:
                    id:
                      description: ID of the workspace.
                      pattern: ^ws-[a-zA-Z0-9]+$
                      type: string
                    name:
                      description: Name of the workspace.
                      minLength: 1
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of id and name
                    rule: has(self.id) != has(self.name)
                minItems: 1
                type: array
            required:
            - name
            - organization
            - token
            type: object
            x-kubernetes-validations:
            - message: a global set applies everywhere, so it takes no projects or
                workspaces
              rule: '!self.global || (!has(self.projects) && !has(self.workspaces))'
            - message: set checks, files or filesFrom
              rule: has(self.checks) || has(self.files) || has(self.filesFrom)
          status:
            description: PolicySetStatus is what the operator last saw and did.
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
              filesDigest:
                description: Digest of the files of that upload.
                type: string
              id:
                description: ID of the remote set.
                type: string
              named:
                additionalProperties:
                  type: string
                description: The name by which the spec found each project and workspace,
                  by ID. One that is renamed stays under the set.
                type: object
              observedGeneration:
                description: Generation that the conditions describe.
                format: int64
                type: integer
              versionID:
                description: ID of the last upload.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
