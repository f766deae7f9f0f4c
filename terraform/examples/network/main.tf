# What the examples share: a VPC in two zones, and an internal ALB that can reach
# instances on port 80.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" {
  description = "The balancer's name."
  type        = string
}

data "aws_availability_zones" "usable" {
  filter {
    name   = "opt-in-status"
    values = ["opt-in-not-required"]
  }
}

resource "aws_vpc" "this" {
  cidr_block = "172.20.0.0/16"
}

resource "aws_subnet" "this" {
  count             = 2
  vpc_id            = aws_vpc.this.id
  availability_zone = data.aws_availability_zones.usable.names[count.index]
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)
}

resource "aws_security_group" "http" {
  vpc_id = aws_vpc.this.id

  ingress {
    protocol    = "tcp"
    from_port   = 80
    to_port     = 80
    cidr_blocks = [aws_vpc.this.cidr_block]
  }

  egress {
    protocol    = "tcp"
    from_port   = 80
    to_port     = 80
    cidr_blocks = [aws_vpc.this.cidr_block]
  }
}

resource "aws_lb" "this" {
  name            = var.name
  internal        = true
  subnets         = aws_subnet.this[*].id
  security_groups = [aws_security_group.http.id]
}

output "vpc" {
  value = aws_vpc.this.id
}

output "subnets" {
  value = aws_subnet.this[*].id
}

output "security_group" {
  value = aws_security_group.http.id
}

output "balancer" {
  value = aws_lb.this.arn
}
