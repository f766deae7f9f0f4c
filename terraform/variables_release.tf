# How a release goes. Changing these starts none.

variable "surge" {
  description = "In place: the most extra capacity at any time, such as 2 or \"25%\". The default is 100%."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]{1,2}|100)%)?$", var.surge))
    error_message = "Give a whole number like 2, or a percentage from 0% to 100%."
  }
}

variable "canary" {
  description = "The size at which the new version must pass a bake and the gates before the rest is launched, such as 1 or \"10%\"."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([1-9][0-9]*|[1-9][0-9]?%)?$", var.canary))
    error_message = "Give a whole number from 1, or a percentage from 1% to 99%."
  }
}

variable "health_timeout" {
  description = "How long the new group has to become healthy. With auto, a broken AMI gets a few times what the service's good ones have needed."
  type        = string
  default     = "5m"
  nullable    = false

  validation {
    condition     = can(regex("^(auto|(auto:)?([0-9]+(h|m|s))+)$", var.health_timeout))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m, or auto."
  }
}

variable "bake" {
  description = "How long it must stay healthy and pass the gates, at each share."
  type        = string
  default     = "30s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.bake))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "shift" {
  description = "Shares of the traffic in percent, such as [10, 50, 100]. Needs an ALB, and ignore_changes on its listeners and rules."
  type        = list(number)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for i, share in var.shift : floor(share) == share && share <= 100 && share > concat([0], var.shift)[i]])
    error_message = "Give rising whole percentages from 1 to 100."
  }
}

variable "target_group_pair" {
  description = "The ARNs of the two target groups that alternate under shift, or of several such pairs in a row. The first group goes in the first of each."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.target_group_pair) % 2 == 0 && alltrue([for item in var.target_group_pair : can(regex("^arn:[^,]+:targetgroup/[^,]+$", item))])
    error_message = "Give the ARNs of two target groups, or of several such pairs in a row."
  }
}

variable "test_header" {
  description = "NAME=VALUE: under shift, requests that have this header go to the new group."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([A-Za-z0-9-]{1,40}=[A-Za-z0-9._-]{1,128})?$", var.test_header))
    error_message = "Give NAME=VALUE, like X-Canary=yes."
  }
}

variable "metrics" {
  description = "Gates on your own metrics, by name. Each has the keys that it would have under metrics: in cutover.yaml."
  # An object type would silently drop a misspelled limit. cutover refuses it.
  type     = any
  default  = {}
  nullable = false

  validation {
    condition     = try(length(keys(var.metrics)) <= 20 && alltrue([for entry in var.metrics : entry.provider != ""]), false)
    error_message = "Give a map of up to 20 names, each to an object that has a provider."
  }
}

variable "alarms" {
  description = "CloudWatch alarms that must not fire during a bake."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.alarms) <= 20 && alltrue([for item in var.alarms : can(regex("[^[:space:]]", item))])
    error_message = "Give up to 20 names, none empty."
  }
}

variable "checks" {
  description = "Shell commands that must exit 0, or URLs that must answer 2xx, throughout each bake. Let a command read its secrets from the environment."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.checks) <= 20 && alltrue([for item in var.checks : can(regex("[^[:space:]]", item))])
    error_message = "Give up to 20 commands or URLs, none empty."
  }
}

variable "check_timeout" {
  description = "How long one run of a check may take."
  type        = string
  default     = "30s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.check_timeout))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "check_no_evidence" {
  description = "The exit code by which a check says that it cannot tell. 0 names none."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = contains(range(256), var.check_no_evidence)
    error_message = "Give an exit code from 1 to 255, or 0 for none."
  }
}

variable "compare" {
  description = "Roll back if the new group has more 5xx or is slower than the old. Needs shift and a bake of 5m or more, or a metric that counts."
  type        = bool
  default     = false
  nullable    = false
}

variable "pass_early" {
  description = "End a bake as soon as the comparison has evidence enough that the new version is good. A later fault goes unseen."
  type        = bool
  default     = false
  nullable    = false
}

variable "no_evidence" {
  description = "What compare does with too little data: rollback, proceed or wait."
  type        = string
  default     = "rollback"
  nullable    = false

  validation {
    condition     = contains(["rollback", "proceed", "wait"], var.no_evidence)
    error_message = "Give rollback, proceed or wait."
  }
}

variable "pause_at" {
  description = "Shares after whose bake the apply waits for `cutover promote`; 0 is before the first."
  type        = list(number)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for share in var.pause_at : floor(share) == share && share >= 0 && share <= 100])
    error_message = "Give whole percentages from 0 to 100."
  }
}

variable "return_at_pause" {
  description = "Must stay false. The apply waits at a pause, since Terraform would record a release that it left paused as done."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.return_at_pause
    error_message = "Terraform would record the paused release as done, even if it were then rolled back. Leave return_at_pause out, and run `cutover promote` from another job while the apply waits."
  }
}

variable "pause_timeout" {
  description = "How long a pause may last before the release is rolled back."
  type        = string
  default     = "1h"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.pause_timeout))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "keep_old" {
  description = "How long the old group is kept for `cutover rollback`."
  type        = string
  default     = "0s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.keep_old))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "keep_failed" {
  description = "How long one instance of a failed release is kept, out of all traffic, to be looked at."
  type        = string
  default     = "0s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.keep_failed))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "message" {
  description = "Why the release is made, for `cutover history`. Changing it starts no release."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = length(var.message) <= 4096
    error_message = "A message may have 4096 bytes: shorten it, or give only its first line."
  }
}

variable "sns" {
  description = "The names or ARNs of SNS topics to tell how the release goes."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.sns : can(regex("^[A-Za-z0-9:_-]+$", item))])
    error_message = "Give the names or ARNs of standard topics."
  }
}

variable "settle" {
  description = "How long old routing may outlive a change."
  type        = string
  default     = "120s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.settle))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}

variable "lease" {
  description = "How long a dead process keeps others from going on; at least 3s."
  type        = string
  default     = "30s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))+$", var.lease))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}
