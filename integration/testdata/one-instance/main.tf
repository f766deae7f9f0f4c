# One instance behind an ALB, in a group that Terraform replaces with
# create_before_destroy. The endpoint and the keys come from the environment.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "image" {
  type = string
}

resource "aws_vpc" "shop" {
  cidr_block = "172.20.0.0/16"
}

resource "aws_subnet" "shop" {
  for_each          = { a = "172.20.1.0/24", b = "172.20.2.0/24" }
  vpc_id            = aws_vpc.shop.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = each.value
}

locals {
  subnets = [for subnet in aws_subnet.shop : subnet.id]
}

resource "aws_security_group" "shop" {
  vpc_id = aws_vpc.shop.id
  ingress {
    protocol  = "tcp"
    from_port = 8080
    to_port   = 8080
    self      = true
  }
}

resource "aws_lb" "shop" {
  name            = "shop"
  subnets         = local.subnets
  security_groups = [aws_security_group.shop.id]
  internal        = true
}

resource "aws_lb_target_group" "shop" {
  name                 = "shop"
  vpc_id               = aws_vpc.shop.id
  protocol             = "HTTP"
  port                 = 8080
  deregistration_delay = 5
}

resource "aws_lb_listener" "shop" {
  load_balancer_arn = aws_lb.shop.arn
  protocol          = "HTTP"
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.shop.arn
  }
}

resource "aws_launch_template" "shop" {
  name_prefix            = "shop-"
  image_id               = var.image
  instance_type          = "t3.micro"
  vpc_security_group_ids = [aws_security_group.shop.id]
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_autoscaling_group" "shop" {
  name                = "shop-${var.image}"
  min_size            = 1
  max_size            = 1
  min_elb_capacity    = 1
  vpc_zone_identifier = local.subnets
  target_group_arns   = [aws_lb_target_group.shop.arn]
  launch_template {
    id      = aws_launch_template.shop.id
    version = "$Latest"
  }
  lifecycle {
    create_before_destroy = true
  }
  depends_on = [aws_lb_listener.shop]
}
