identity_token "aws" {
  audience = ["aws.workload.identity"]
}

deployment "dev" {
  inputs = {
    name           = "loam-dev"
    region         = "eu-west-1"
    role_arn       = "arn:aws:iam::123456789012:role/loam-stacks"
    identity_token = identity_token.aws.jwt
  }

  deployment_group = deployment_group.unattended
}

deployment_group "unattended" {
  auto_approve_checks = [deployment_auto_approve.destroys_nothing]
}

deployment_auto_approve "destroys_nothing" {
  check {
    condition = context.plan.changes.remove == 0
    reason    = "The plan destroys ${context.plan.changes.remove} resources."
  }
}
