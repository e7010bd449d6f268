# What each controller may do in the namespaces that it watches, beside reading Secrets and recording
# events. A kind's finalizers subresource lets it own objects where OwnerReferencesPermissionEnforcement is on.
# Before a Module, a Workspace, a Stack or a VariableSet is destroyed, the kinds that take outputs are listed.
agentPool:
  - {apiGroups: [app.terraform.io], resources: [agentpools], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [agentpools/status], verbs: [patch]}
  - {apiGroups: [app.terraform.io], resources: [agentpools/finalizers], verbs: [update]}
  - {apiGroups: [app.terraform.io], resources: [agenttokens], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, update]}
agentToken:
  - {apiGroups: [app.terraform.io], resources: [agenttokens], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [agenttokens/status], verbs: [patch]}
  - {apiGroups: [app.terraform.io], resources: [agenttokens/finalizers], verbs: [update]}
  - {apiGroups: [app.terraform.io], resources: [agentpools], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
module:
  - {apiGroups: [app.terraform.io], resources: [modules], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [modules/status], verbs: [patch]}
  - {apiGroups: [app.terraform.io], resources: [modules/finalizers], verbs: [update]}
  - {apiGroups: [app.terraform.io], resources: [workspaces], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [loam.dev], resources: [policysets, stacks, variablesets], verbs: [get, list]}
# templates/operator/rbac.yaml adds what an Offering's kind takes, and what is outside any namespace.
offering:
  - {apiGroups: [loam.dev], resources: [teams], verbs: [get, list, watch]}
policySet:
  - {apiGroups: [loam.dev], resources: [policysets], verbs: [get, list, watch, patch]}
  - {apiGroups: [loam.dev], resources: [policysets/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
project:
  - {apiGroups: [app.terraform.io], resources: [projects], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [projects/status], verbs: [patch]}
runsCollector:
  - {apiGroups: [app.terraform.io], resources: [runscollectors], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [runscollectors/status], verbs: [patch]}
stack:
  - {apiGroups: [loam.dev], resources: [stacks], verbs: [get, list, watch, patch]}
  - {apiGroups: [loam.dev], resources: [stacks/status], verbs: [patch]}
  - {apiGroups: [loam.dev], resources: [stacks/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [app.terraform.io], resources: [modules, workspaces], verbs: [get, list]}
  - {apiGroups: [loam.dev], resources: [policysets, stacks, variablesets], verbs: [get, list]}
team:
  - {apiGroups: [loam.dev], resources: [teams], verbs: [get, list, watch, patch]}
  - {apiGroups: [loam.dev], resources: [teams/status], verbs: [patch]}
  - {apiGroups: [loam.dev], resources: [teams/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [secrets], verbs: [create, update, delete]}
variableSet:
  - {apiGroups: [loam.dev], resources: [variablesets], verbs: [get, list, watch, patch]}
  - {apiGroups: [loam.dev], resources: [variablesets/status], verbs: [patch]}
  - {apiGroups: [app.terraform.io], resources: [modules], verbs: [get, list, watch]}
  - {apiGroups: [app.terraform.io], resources: [modules, workspaces], verbs: [get, list]}
  - {apiGroups: [loam.dev], resources: [policysets, stacks, variablesets], verbs: [get, list]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
workspace:
  - {apiGroups: [app.terraform.io], resources: [workspaces], verbs: [get, list, watch, patch]}
  - {apiGroups: [app.terraform.io], resources: [workspaces/status], verbs: [patch]}
  - {apiGroups: [app.terraform.io], resources: [workspaces/finalizers], verbs: [update]}
  - {apiGroups: [app.terraform.io], resources: [modules], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [loam.dev], resources: [policysets, stacks, variablesets], verbs: [get, list]}
