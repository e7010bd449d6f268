apiVersion: v2
name: loam
description: Infrastructure as Kubernetes resources. A drop-in replacement for the HCP Terraform Operator, with an optional server and agents.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.31.0-0"
