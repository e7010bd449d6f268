# The Queue's kind comes from the CRD beside it, so it is planned one round later.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(file("${path.module}/crd.yaml"))
}

resource "kubernetes_manifest" "queue" {
  manifest = {
    apiVersion = "example.test/v1"
    kind       = "Queue"
    metadata   = { name = "orders", namespace = "default" }
    spec       = { retentionDays = 7 }
  }

  depends_on = [kubernetes_manifest.crd]
}

output "queue" { value = kubernetes_manifest.queue.object.metadata.name }
