variable "ami_owners" {
  description = "Whose images a name or a tag in ami may match: account ids, \"self\" or \"amazon\". Default: self."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.ami_owners) <= 20 && alltrue([for item in var.ami_owners : can(regex("^([0-9]{12}|self|amazon)$", item))])
    error_message = "Give up to 20 owners, each an account's 12 digits, self or amazon."
  }
}

variable "instance_type" {
  description = "An instance type to run in place of the template's. It stays until this input or the template names another."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([a-z][a-z0-9-]{1,13}\\.[a-z0-9-]{1,15})?$", var.instance_type))
    error_message = "Give an instance type, like m7i.large."
  }
}

variable "tags" {
  description = "Tags for the new group and its instances, beside those of the old group. A tag that is taken out of here stays on the group."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = length(var.tags) <= 20 && alltrue([for key, value in var.tags : value != null && can(regex("^[^=]+$", key)) && !can(regex("^(aws|cutover):", lower(key)))])
    error_message = "Give up to 20 tags, with no null value, no = in a key, and no key that starts with aws: or cutover:."
  }
}
