# What the platform team applies, once.
apiVersion: v1
kind: Secret
metadata: {name: greetings-db}
stringData: {password: correct-horse-battery}
---
apiVersion: loam.dev/v1alpha1
kind: Offering
metadata: {name: greetings}
spec:
  api: {group: platform.example.com, kind: Greeting}
  module: {source: "git::file://@DIR@/module"}
  organization: default
  token:
    secretKeyRef: {namespace: default, name: tfc-operator, key: token}
  managedWorkspace: {applyMethod: auto}
  inputs:
    fixed:
      path: "@DIR@/$(namespace)-$(name).txt"
      password: {secretKeyRef: {name: greetings-db, key: password}}
  deletionPolicy: destroy
---
apiVersion: v1
kind: Namespace
metadata: {name: web}
---
apiVersion: loam.dev/v1alpha1
kind: Team
metadata: {name: web}
spec:
  organization: default
  token:
    secretKeyRef: {name: tfc-operator, key: token}
