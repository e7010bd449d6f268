variable "name" { type = string }
variable "region" { type = string }

component "cluster" {
  source    = "./cluster"
  inputs    = { name = var.name, zones = ["${var.region}a", "${var.region}b"] }
  providers = { aws = provider.aws.main }
}

component "kube" {
  source    = "./kube"
  providers = { kubernetes = provider.kubernetes.eks }
}

output "endpoint" {
  type  = string
  value = component.cluster.endpoint
}

output "queue" {
  type  = string
  value = component.kube.queue
}
