required_providers {
  aws        = { source = "hashicorp/aws", version = "~> 6.0" }
  kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.32.0" }
}

variable "role_arn" {
  type        = string
  description = "A role that trusts the server's identity tokens. Empty takes AWS credentials from the environment."
}

variable "identity_token" {
  type      = string
  ephemeral = true
}

provider "aws" "main" {
  config {
    region = var.region

    dynamic "assume_role_with_web_identity" {
      for_each = compact([var.role_arn])
      content {
        role_arn           = var.role_arn
        web_identity_token = var.identity_token
      }
    }
  }
}

# Unknown until the cluster exists.
provider "kubernetes" "eks" {
  config {
    host                   = component.cluster.endpoint
    cluster_ca_certificate = component.cluster.ca
    token                  = component.cluster.token
  }
}
