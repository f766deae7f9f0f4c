# One instance behind an ALB. Terraform owns all but the group.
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
  name                 = "web"
  vpc_id               = module.network.vpc
  protocol             = "HTTP"
  port                 = 80
  deregistration_delay = 30
}

resource "aws_lb_listener" "web" {
  load_balancer_arn = module.network.balancer
  protocol          = "HTTP"
  port              = 80

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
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

  service         = "web"
  launch_template = aws_launch_template.web
  capacity        = { min = 1, max = 1 }
  subnets         = module.network.subnets
  target_groups   = [aws_lb_target_group.web.arn]

  # AWS checks the health of a target group only once a listener names it.
  depends_on = [aws_lb_listener.web]
}
