# One instance behind an ALB, in a group that Terraform keeps and replaces. Nothing
# here is for cutover, which only runs the apply:
#
#   cutover terraform apply --var ami=ami-0123456789abcdef0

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
  name_prefix            = "web-${var.ami}-"
  image_id               = var.ami
  instance_type          = "t3.micro"
  vpc_security_group_ids = [module.network.security_group]

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_autoscaling_group" "web" {
  name                = "${aws_launch_template.web.name}-group"
  min_size            = 1
  max_size            = 1
  vpc_zone_identifier = module.network.subnets
  target_group_arns   = [aws_lb_target_group.web.arn]

  # With these, Terraform deletes the old group only once the new one is healthy.
  min_elb_capacity          = 1
  wait_for_capacity_timeout = var.health_timeout

  launch_template {
    id      = aws_launch_template.web.id
    version = "$Latest"
  }

  lifecycle {
    create_before_destroy = true
  }

  depends_on = [aws_lb_listener.web]
}

variable "health_timeout" {
  description = "How long a new group has to become healthy."
  type        = string
  default     = "5m"
}

output "group" {
  value = aws_autoscaling_group.web.name
}
