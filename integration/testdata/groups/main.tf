# Groups that Terraform keeps, in a module, under for_each and count. The
# balancer is there already.

variable "image" { type = string }
variable "subnet" { type = string }
variable "target_group" { type = string }
variable "patience" { default = "1h" }
variable "wait_for" { default = 1 }
variable "groups" { default = 1 }
variable "in_place" { default = false }

module "service" {
  source   = "./service"
  for_each = toset(["shop"])

  name         = each.key
  image        = var.image
  subnet       = var.subnet
  target_group = var.target_group
  patience     = var.patience
  wait_for     = var.wait_for
  groups       = var.groups
  in_place     = var.in_place
}

# A repair must leave this as it is.
resource "terraform_data" "other" {
  input = { large = 12345678901234567890, text = "<a & b>" }
}

output "template" {
  value = module.service["shop"].template
}
