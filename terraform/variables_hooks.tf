variable "hooks" {
  description = "Shell commands to run once in a release, each as STAGE=COMMAND. The stage is before, healthy, live or rolled-back. Let a command read its secrets from the environment."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition = length(var.hooks) <= 20 && alltrue([
      for item in var.hooks : can(regex("^\\s*(before|healthy|live|rolled-back)\\s*=\\s*\\S", item))
    ])
    error_message = "Give up to 20 hooks, like before=./migrate.sh. The stage is before, healthy, live or rolled-back."
  }
}

variable "hook_timeout" {
  description = "How long each hook may take. Empty means 1h."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(h|m|s))*$", var.hook_timeout))
    error_message = "Give a duration with its unit, like 90s, 5m or 1h30m."
  }
}
