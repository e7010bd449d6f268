---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: teams.loam.dev
spec:
  group: loam.dev
  names:
    kind: Team
    listKind: TeamList
    plural: teams
    singular: team
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.id
      name: Team ID
      type: string
    - jsonPath: .status.projectID
      name: Project ID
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
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Team onboards a team: its project, its access, its members and
          its token.'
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
            description: TeamSpec is the team as it should be.
            properties:
              access:
                default: read
                description: 'What the team may do in its project: a fixed set of
                  permissions, or custom.'
                enum:
                - admin
                - custom
                - maintain
                - read
                - write
                type: string
              adoptionPolicy:
                description: |-
                  What to do when a project or a team of these names exists: never (the default) refuses, safe takes it over if nobody
                  loses access by that, force takes it over regardless.
                enum:
                - never
                - safe
                - force
                type: string
              custom:
                description: The permissions when access is custom.
                properties:
                  createWorkspace:
                    default: false
                    description: Create workspaces.
                    type: boolean
                  deleteWorkspace:
                    default: false
                    description: Delete workspaces.
                    type: boolean
                  lockWorkspace:
                    default: false
                    description: Lock and unlock workspaces.
                    type: boolean
                  moveWorkspace:
                    default: false
                    description: Move workspaces between projects.
                    type: boolean
                  projectAccess:
                    default: read
                    description: What the team may do with the project itself.
                    enum:
                    - delete
                    - read
                    - update
                    type: string
                  runTasks:
                    description: Attach and detach run tasks.
                    type: boolean
                  runs:
                    default: read
                    description: What the team may do with runs.
                    enum:
                    - apply
                    - plan
                    - read
                    type: string
                  sentinelMocks:
                    default: none
                    description: Access to Sentinel mocks.
                    enum:
                    - none
                    - read
                    type: string
                  stateVersions:
                    default: none
                    description: Access to state.
                    enum:
                    - none
                    - read
                    - read-outputs
                    - write
                    type: string
                  teamManagement:
                    default: none
                    description: Access to the project's list of teams.
                    enum:
                    - manage
                    - none
                    - read
                    type: string
                  variables:
                    default: none
                    description: Access to variables.
                    enum:
                    - none
                    - read
                    - write
                    type: string
                type: object
              deletionPolicy:
                default: retain
                description: |-
                  What deleting this object does: retain leaves everything, soft deletes the project once it is empty, and then the
                  teams and the Secret.
                enum:
                - retain
                - soft
                type: string
              members:
                description: Email addresses. Whoever is not in the organization is
                  invited, and whoever is not listed leaves the team.
                items:
                  pattern: ^[^@\s,]+@[^@\s,]+$
                  type: string
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              name:
                description: Name of the remote team, instead of this object's.
                minLength: 1
                type: string
              namespaces:
                description: |-
                  The namespaces whose instances of Offerings run in the team's project. Unset, that of tokenSecret, or else the one that
                  has this object's name.
                items:
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              organization:
                description: Name of the organization.
                minLength: 1
                type: string
              project:
                description: The team's project, which this object owns. Unset, it
                  has the team's name.
                properties:
                  name:
                    description: Name of the remote project.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              ssoGroups:
                description: Groups of the identity provider whose members get the
                  same access. Each has a remote team of its own.
                items:
                  minLength: 1
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              teamAccess:
                description: Other teams that may use the project. Access that is
                  not listed is revoked.
                items:
                  description: ProjectTeamAccess is what one team may do in a project
                    and its workspaces.
                  properties:
                    access:
                      description: A fixed set of permissions, or custom.
                      enum:
                      - admin
                      - custom
                      - maintain
                      - read
                      - write
                      type: string
                    custom:
                      description: The permissions when access is custom.
                      properties:
                        createWorkspace:
                          default: false
                          description: Create workspaces.
                          type: boolean
                        deleteWorkspace:
                          default: false
                          description: Delete workspaces.
                          type: boolean
                        lockWorkspace:
                          default: false
                          description: Lock and unlock workspaces.
                          type: boolean
                        moveWorkspace:
                          default: false
                          description: Move workspaces between projects.
                          type: boolean
                        projectAccess:
                          default: read
                          description: What the team may do with the project itself.
                          enum:
                          - delete
                          - read
                          - update
                          type: string
                        runTasks:
                          description: Attach and detach run tasks.
                          type: boolean
                        runs:
                          default: read
                          description: What the team may do with runs.
                          enum:
                          - apply
                          - plan
                          - read
                          type: string
                        sentinelMocks:
                          default: none
                          description: Access to Sentinel mocks.
                          enum:
                          - none
                          - read
                          type: string
                        stateVersions:
                          default: none
                          description: Access to state.
                          enum:
                          - none
                          - read
                          - read-outputs
                          - write
                          type: string
                        teamManagement:
                          default: none
                          description: Access to the project's list of teams.
                          enum:
                          - manage
                          - none
                          - read
                          type: string
                        variables:
                          default: none
                          description: Access to variables.
                          enum:
                          - none
                          - read
                          - write
                          type: string
                      type: object
                    team:
                      description: The team.
                      properties:
                        id:
                          description: ID of the team.
                          pattern: ^team-[a-zA-Z0-9]+$
                          type: string
                        name:
                          description: Name of the team.
                          minLength: 1
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of id and name
                        rule: has(self.id) != has(self.name)
                  required:
                  - access
                  - team
                  type: object
                  x-kubernetes-validations:
                  - message: custom must be set exactly when access is custom
                    rule: (self.access == 'custom') == has(self.custom)
                maxItems: 256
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
              tokenSecret:
                description: A Secret to keep a token of the team in, under the key
                  token.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: Namespace of the Secret.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  rotateEvery:
                    default: 720h
                    description: How old a token gets before another replaces it,
                      such as 720h.
                    type: string
                    x-kubernetes-validations:
                    - message: write a time from 1h to 8784h, such as 720h
                      rule: self.matches('^([0-9]{1,6}[hms]){1,3}$') && duration(self)
                        >= duration('1h') && duration(self) <= duration('8784h')
                required:
                - name
                - namespace
                type: object
            required:
            - organization
            - token
            type: object
            x-kubernetes-validations:
            - message: custom must be set exactly when access is custom
              rule: (self.access == 'custom') == has(self.custom)
          status:
            description: TeamStatus is what the operator last saw and did.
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
                description: ID of the remote team.
                type: string
              nextRotation:
                description: When that token is replaced.
                format: date-time
                type: string
              observedGeneration:
                description: Generation that the conditions describe.
                format: int64
                type: integer
              projectID:
                description: ID of its project.
                type: string
              teams:
                description: The remote team, and those of its groups.
                items:
                  description: RemoteTeam is a team that a Team keeps.
                  properties:
                    id:
                      description: Its ID. It has none while it is being created.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    ssoGroup:
                      description: The group that it stands for.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              tokenSecret:
                description: The Secret that has been given a token.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: Namespace of the Secret.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
