# The safe-apply example, after its group has been handed to cutover. The group
# serves until a copy of it is healthy. On that example's state:
#
#   terraform apply -var ami=ami-0123456789abcdef0 -var group=NAME

terraform {
  required_version = ">= 1.7"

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
  name_prefix            = "web-${var.ami}-"
  image_id               = var.ami
  instance_type          = "t3.micro"
  vpc_security_group_ids = [module.network.security_group]

  lifecycle {
    create_before_destroy = true
  }
}

variable "group" {
  description = "The name of the group that Terraform made."
  type        = string
}

# Terraform forgets the group and leaves it running.
removed {
  from = aws_autoscaling_group.web

  lifecycle {
    destroy = false
  }
}

module "web" {
  source = "../.."

  service         = "web"
  launch_template = aws_launch_template.web
  from            = var.group
  subnets         = module.network.subnets
  target_groups   = [aws_lb_target_group.web.arn]

  depends_on = [aws_lb_listener.web]
}
