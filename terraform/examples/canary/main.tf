# A release that takes 10%, 50% and then all of the requests, and keeps the old
# group for an hour, for `cutover rollback web`.
#
#   terraform apply -var ami=ami-0123456789abcdef0

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

variable "ami" {
  description = "An x86-64 image that answers HTTP on port 80."
  type        = string
}

module "network" {
  source = "../network"
  name   = "web"
}

resource "aws_lb_target_group" "web" {
  count                = 2
  name                 = "web-${count.index}"
  vpc_id               = module.network.vpc
  protocol             = "HTTP"
  port                 = 80
  deregistration_delay = 30
}

resource "aws_lb_listener" "web" {
  load_balancer_arn = module.network.balancer
  protocol          = "HTTP"
  port              = 80
  tags              = var.tags

  default_action {
    type = "forward"

    forward {
      target_group {
        arn    = aws_lb_target_group.web[0].arn
        weight = 100
      }

      target_group {
        arn    = aws_lb_target_group.web[1].arn
        weight = 0
      }
    }
  }

  # Releases move the weights. Without this, the next apply would send every
  # request to an empty target group. A listener rule needs [action].
  lifecycle {
    ignore_changes = [default_action]
  }
}

resource "aws_launch_template" "web" {
  name_prefix            = "web-"
  image_id               = var.ami
  instance_type          = "t3.micro"
  vpc_security_group_ids = [module.network.security_group]
}

module "web" {
  source = "../.."

  service           = "web"
  launch_template   = aws_launch_template.web
  capacity          = { min = 2, max = 6 }
  subnets           = module.network.subnets
  target_group_pair = aws_lb_target_group.web[*].arn

  shift    = [10, 50, 100]
  bake     = "5m"
  compare  = true
  keep_old = "1h"

  depends_on = [aws_lb_listener.web]
}

variable "tags" {
  description = "The listener's tags."
  type        = map(string)
  default     = {}
}
