# The shape of the v1 operator's CRD: what it requires, what it prunes, and the types that clash with v1alpha2.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workspaces.app.terraform.io
spec:
  group: app.terraform.io
  scope: Namespaced
  names: {kind: Workspace, listKind: WorkspaceList, plural: workspaces, singular: workspace}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [organization, secretsMountPath]
              properties:
                organization: {type: string}
                secretsMountPath: {type: string}
                terraformVersion: {type: string}
                sshKeyID: {type: string}
                agentPoolID: {type: string}
                agentPoolName: {type: string}
                omitNamespacePrefix: {type: boolean}
                module: &any {type: object, nullable: true, x-kubernetes-preserve-unknown-fields: true}
                vcs: *any
                variables: &list {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                outputs: *list
                runTriggers: *list
                notifications: *list
            status:
              type: object
              required: [configVersionID, runID, runStatus, workspaceID]
              properties:
                configVersionID: {type: string}
                runID: {type: string}
                runStatus: {type: string}
                workspaceID: {type: string}
                outputs: *list
