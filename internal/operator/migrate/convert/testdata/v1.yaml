apiVersion: app.terraform.io/v1alpha1
kind: Workspace
metadata:
  name: web
  namespace: shop
  uid: 0d0a7c1e-0000-4000-8000-000000000001
  resourceVersion: "41"
  finalizers:
    - finalizer.workspace.app.terraform.io
  labels:
    team: retail
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
spec:
  organization: acme
  secretsMountPath: /tmp/secrets
  terraformVersion: 1.5.7
  agentPoolName: inside
  sshKeyID: deploy
  colour: green
  module:
    source: acme/queue/aws
    version: 2.0.0
  variables:
    - key: size
      value: "3"
    - key: zones
      hcl: true
      value: |
        ["a",
         "b"]
    - key: password
      sensitive: true
    - key: AWS_REGION
      environmentVariable: true
      valueFrom:
        configMapKeyRef:
          name: aws
          key: region
  outputs:
    - key: url
      moduleOutputName: queue_url
    - key: arn
      moduleOutputName: arn
  runTriggers:
    - sourceableName: network
  notifications:
    - name: chat
      type: slack
      enabled: false
      url: https://chat.example.com/hook
      triggers:
        - run:errored
    - name: mail
      type: email
      enabled: true
      users:
        - user-1
status:
  workspaceID: ws-1
  runID: run-1
  runStatus: applied
  configVersionID: ""
---
apiVersion: app.terraform.io/v1alpha1
kind: Workspace
metadata:
  name: network
  namespace: platform
spec:
  organization: acme
  secretsMountPath: /tmp/secrets
  omitNamespacePrefix: true
  terraformVersion: latest
  module: null
  vcs:
    token_id: ot-1
    repo_identifier: acme/network
    branch: main
    ingress_submodules: true
