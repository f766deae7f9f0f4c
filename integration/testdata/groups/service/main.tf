variable "name" { type = string }
variable "image" { type = string }
variable "subnet" { type = string }
variable "target_group" { type = string }
variable "patience" { type = string }
variable "wait_for" { type = number }
variable "groups" { type = number }
variable "in_place" { type = bool }

resource "aws_launch_template" "this" {
  name_prefix   = var.in_place ? "${var.name}-" : "${var.name}-${var.image}-"
  image_id      = var.image
  instance_type = "t3.micro"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_autoscaling_group" "this" {
  count               = var.groups
  name                = "${aws_launch_template.this.name}-${var.image}-${count.index}"
  min_size            = 1
  max_size            = 1
  vpc_zone_identifier = [var.subnet]
  target_group_arns   = [var.target_group]
  force_delete        = true

  min_elb_capacity                 = var.wait_for
  wait_for_capacity_timeout        = var.patience
  ignore_failed_scaling_activities = true

  launch_template {
    id      = aws_launch_template.this.id
    version = "$Latest"
  }

  lifecycle {
    create_before_destroy = true
  }
}

output "template" {
  value = aws_launch_template.this.id
}
