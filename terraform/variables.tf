# What to release, and where.

variable "service" {
  description = "The name that outlives each group. Groups that cutover makes are named SERVICE-v001, SERVICE-v002 and so on. It cannot be changed."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$", var.service))
    error_message = "Use up to 80 letters, digits, dots, hyphens and underscores, starting with a letter or digit."
  }
}

variable "launch_template" {
  description = "The aws_launch_template resource or data source, or an object with its id and latest_version. A group that cutover makes runs a copy of it."
  type = object({
    id              = string
    arn             = optional(string, "")
    latest_version  = number
    default_version = optional(number)
  })
  nullable = false

  validation {
    condition     = can(regex("^(arn:[^:]+:ec2:[^:]+:|$)", var.launch_template.arn))
    error_message = "Pass the whole resource, like aws_launch_template.app."
  }
}

variable "launch_template_version" {
  description = "The version to release. Default: the latest."
  type        = number
  default     = null

  validation {
    condition     = var.launch_template_version == null || can(regex("^[1-9][0-9]*$", var.launch_template_version))
    error_message = "Give a whole number from 1."
  }
}

variable "ami" {
  description = "An image to run in place of the template's: an id, name:PATTERN, tag:KEY=VALUE or resolve:ssm:NAME. A newer match does not start a release."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^(ami-[A-Za-z0-9-]+|name:.+|tag:.+=.+|resolve:ssm:.+)?$", var.ami))
    error_message = "Give an image id, like ami-0123456789abcdef0, or name:PATTERN, tag:KEY=VALUE or resolve:ssm:NAME."
  }
}

variable "in_place" {
  description = "Leave the group to Terraform, and replace its instances. Unset, the service goes on as it was last released; false hands the group over at the next release."
  type        = bool
  default     = null
}

variable "group" {
  description = "With in_place: the aws_autoscaling_group resource, or an object with its name and arn. It may have no instance_refresh block."
  type = object({
    name             = string
    arn              = optional(string, "")
    instance_refresh = optional(list(object({})), [])
    launch_template  = optional(list(object({ version = optional(string) })), [])
    mixed_instances_policy = optional(list(object({
      launch_template = list(object({ launch_template_specification = list(object({ version = optional(string) })) }))
    })), [])
  })
  default = null

  validation {
    condition     = var.group == null ? true : can(regex("^[^:]+$", var.group.name))
    error_message = "Give the group's name as name, and its ARN as arn."
  }

  validation {
    condition     = var.group == null ? true : can(regex("^(arn:[^:]+:autoscaling:[^:]+:|$)", var.group.arn))
    error_message = "Give the group's ARN as arn, or leave that out."
  }

  validation {
    condition     = var.group == null ? true : length(var.group.instance_refresh) == 0
    error_message = "The group has an instance_refresh block, so Terraform would replace its instances with none of the release's gates. Remove that block."
  }
}

variable "from" {
  description = "An existing group to take over, which is ignored once the service has a group of its own. With in_place, the group to release."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^[^:]*$", var.from))
    error_message = "Give the group's name, not its ARN."
  }
}

variable "capacity" {
  description = "The group's size; desired defaults to min. A release keeps what scaling has added. Needed without from."
  type        = object({ min = number, desired = optional(number), max = number })
  default     = null

  validation {
    condition     = var.capacity == null || try(0 <= var.capacity.min && var.capacity.min <= coalesce(var.capacity.desired, var.capacity.min) && coalesce(var.capacity.desired, var.capacity.min) <= var.capacity.max, false)
    error_message = "The sizes need 0 <= min <= desired <= max."
  }
}

variable "subnets" {
  description = "The group's subnets. Needed without from."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.subnets : can(regex("^subnet-[A-Za-z0-9-]+$", item))])
    error_message = "Give subnet ids, like subnet-0123456789abcdef0."
  }
}

variable "target_groups" {
  description = "The ARNs of the group's target groups, or classic:NAME for a classic balancer. Default: those of the live group."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.target_groups : can(regex("^(arn:[^,]+:targetgroup/|classic:)[^,]+$", item))])
    error_message = "Give ARNs, like aws_lb_target_group.app.arn, or classic:NAME."
  }
}

variable "fallback_subnets" {
  description = "Subnets to add if the group's own run out of capacity."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.fallback_subnets) <= 8 && alltrue([for item in var.fallback_subnets : can(regex("^subnet-[A-Za-z0-9-]+$", item))])
    error_message = "Give up to 8 subnet ids."
  }
}

variable "fallback_types" {
  description = "Instance types to add if that is not enough."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.fallback_types) <= 8 && alltrue([for item in var.fallback_types : can(regex("^[a-z0-9-]+[.][a-z0-9-]+$", item))])
    error_message = "Give up to 8 instance types, like m7i.large."
  }
}

variable "force" {
  description = "Replace the instances whenever the release runs, even if they already run what is asked for."
  type        = bool
  default     = false
  nullable    = false
}

variable "program" {
  description = "The cutover binary: a name on PATH, or a path. It is needed to destroy the service too."
  type        = string
  default     = "cutover"
  nullable    = false

  validation {
    condition     = trimspace(var.program) != ""
    error_message = "Give a name on PATH, or a path."
  }
}

variable "profile" {
  description = "The AWS profile for cutover, which does not see the provider's settings. Default: the environment's."
  type        = string
  default     = ""
  nullable    = false
}

variable "assume_role" {
  description = "The name or ARN of a role for cutover to assume."
  type        = string
  default     = ""
  nullable    = false
}

variable "external_id" {
  description = "The external ID that the role of assume_role asks for."
  type        = string
  default     = ""
  nullable    = false
}

variable "account" {
  description = "The only account that cutover may work in. Default: the one in the provider's ARNs."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]{12})?$", var.account))
    error_message = "Give the account's 12 digits."
  }
}

variable "table" {
  description = "The DynamoDB table of records, which the first release creates. It cannot be changed."
  type        = string
  default     = "cutover"
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z0-9_.-]{3,255}$", var.table))
    error_message = "Use 3 to 255 letters, digits, dots, hyphens and underscores."
  }
}
