# Two resources, because a destroy provisioner also runs before a replacement
# and never runs for a tainted resource: on the release, it would take the
# service down at every change and leak its groups after a failed one.

terraform {
  required_version = ">= 1.5"
}

locals {
  in_place  = var.in_place == true
  from      = var.group == null ? var.from : var.group.name
  group_arn = var.group == null ? "" : var.group.arn

  # The provider's own ARNs say where it works. A template's has no account
  # under skip_requesting_account_id; a group's or a target group's always has one.
  given_arns = concat([var.launch_template.arn, local.group_arn], var.target_groups, var.target_group_pair)
  arns       = [for arn in local.given_arns : split(":", arn) if startswith(arn, "arn:")]
  region     = length(local.arns) == 0 ? "" : local.arns[0][3]
  account    = try(coalesce(var.account, [for arn in local.arns : arn[4]]...), "")

  # Named in place too, and not read from the group: a rollback may have set that back since the plan.
  version         = coalesce(var.launch_template_version, var.launch_template.latest_version)
  launch_template = "${var.launch_template.id}:${local.version}"
  capacity        = var.capacity == null ? "" : "${var.capacity.min}:${coalesce(var.capacity.desired, var.capacity.min)}:${var.capacity.max}"
  # An image from a Systems Manager parameter is marked sensitive, which would hide all output.
  ami = try(nonsensitive(var.ami), var.ami)

  # An older cutover ignores a variable that it does not know, and would delete the
  # group or skip a gate. It refuses a flag that it does not know.
  newer_flags = concat(
    local.in_place ? ["--in-place"] : [],
    var.canary == "" ? [] : ["--canary=${var.canary}"],
    length(var.hooks) == 0 ? [] : ["--hook-timeout=${coalesce(var.hook_timeout, "1h")}"],
    var.instance_type == "" ? [] : ["--instance-type=${var.instance_type}"],
    [for key, value in var.tags : "--tag=${key}=${value}"],
    [for name, keys in var.metrics : "--metric=${jsonencode(merge(keys, { name = name }))}"],
  )

  # A group that Terraform has replaced is released too. Without group there is no such
  # key, since a new key would start a release in every existing state.
  group_trigger = var.group == null ? {} : { group = coalesce(local.group_arn, local.from) }

  # So it is with these, each of which has a key only if it is set.
  version_triggers = { for key, value in {
    ami_owners    = join(",", sort(var.ami_owners))
    instance_type = var.instance_type
    tags          = length(var.tags) == 0 ? "" : jsonencode(var.tags)
  } : key => value if value != "" }

  group_versions = var.group == null ? [] : flatten([
    var.group.launch_template[*].version,
    var.group.mixed_instances_policy[*].launch_template[*].launch_template_specification[*].version,
  ])
  default_is_released = coalesce(var.launch_template.default_version, local.version) == local.version

  not_for_in_place = compact([
    local.ami == "" ? "" : "ami",
    var.instance_type == "" ? "" : "instance_type",
    length(var.tags) == 0 ? "" : "tags",
    var.capacity == null ? "" : "capacity",
    length(var.fallback_subnets) == 0 ? "" : "fallback_subnets",
    length(var.fallback_types) == 0 ? "" : "fallback_types",
  ])
}

resource "terraform_data" "service" {
  # What the groups were made under. Changing it would lose them, so a change is
  # ignored here and refused below.
  triggers_replace = {
    service = var.service
    region  = local.region
    account = local.account
    table   = var.table
  }

  # A state from before external_id has no such key, and an upgrade must show no change.
  input = merge(
    { program = var.program, profile = var.profile, assume_role = var.assume_role },
    { for key, id in { external_id = var.external_id } : key => id if id != "" },
  )

  # The groups must be gone before Terraform deletes what they use. In place, the
  # instances in standby must be gone before Terraform deletes their group.
  depends_on = [
    var.launch_template, var.subnets, var.fallback_subnets, var.target_groups, var.target_group_pair,
    var.from, var.group,
  ]

  lifecycle {
    ignore_changes = [triggers_replace]

    precondition {
      condition     = local.region != ""
      error_message = "No ARN names the provider's region. Give launch_template or group its arn."
    }

    precondition {
      condition     = local.account != ""
      error_message = "No ARN names the provider's account, so another account's credentials could not be refused. Set account."
    }

    postcondition {
      condition     = self.triggers_replace.service == var.service && self.triggers_replace.table == var.table
      error_message = "The groups belong to the service ${self.triggers_replace.service} in the table ${self.triggers_replace.table}, and would be left running under another name. Put that back, or delete them with `cutover destroy` and then start afresh with -replace on this resource."
    }

    postcondition {
      condition     = self.triggers_replace.account == local.account && self.triggers_replace.region == local.region
      error_message = "The groups are in account ${self.triggers_replace.account}, ${self.triggers_replace.region}, and would be left running there. Put the provider back, or delete them with `cutover destroy` and then start afresh with -replace on this resource."
    }
  }

  # No shell runs: the service's name is one argument, and all else is in the environment.
  provisioner "local-exec" {
    when        = destroy
    interpreter = [self.input.program, "destroy", "--supervised", "--yes", "--"]
    command     = self.triggers_replace.service
    environment = {
      CUTOVER_REGION      = self.triggers_replace.region
      CUTOVER_ACCOUNT     = self.triggers_replace.account
      CUTOVER_TABLE       = self.triggers_replace.table
      CUTOVER_PROFILE     = self.input.profile
      CUTOVER_ASSUME_ROLE = self.input.assume_role
      CUTOVER_EXTERNAL_ID = lookup(self.input, "external_id", "")
      CUTOVER_FILE        = "none"
    }
  }
}

resource "terraform_data" "release" {
  # What a group is made of. Gates and timeouts apply from the next release on.
  triggers_replace = merge(local.group_trigger, local.version_triggers, {
    service         = terraform_data.service.id
    launch_template = local.launch_template
    ami             = local.ami
    capacity        = local.capacity
    subnets         = toset(var.subnets)
    target_groups   = toset(var.target_groups)
  })

  # An empty variable counts as unset, and hides whatever the shell has set.
  provisioner "local-exec" {
    interpreter = concat([var.program, "deploy", "--supervised", "--yes"], local.newer_flags, ["--"])
    command     = var.service
    environment = {
      CUTOVER_REGION      = local.region
      CUTOVER_ACCOUNT     = local.account
      CUTOVER_TABLE       = var.table
      CUTOVER_PROFILE     = var.profile
      CUTOVER_ASSUME_ROLE = var.assume_role
      CUTOVER_EXTERNAL_ID = var.external_id
      CUTOVER_FILE        = "none"
      CUTOVER_ALL         = ""
      CUTOVER_DETACH      = ""

      CUTOVER_RETURN_AT_PAUSE = var.return_at_pause

      CUTOVER_MESSAGE = var.message

      CUTOVER_FROM             = local.from
      CUTOVER_LAUNCH_TEMPLATE  = local.launch_template
      CUTOVER_COPY_TEMPLATE    = !local.in_place
      CUTOVER_AMI              = local.ami
      CUTOVER_AMI_OWNER        = join(",", var.ami_owners)
      CUTOVER_INSTANCE_TYPE    = var.instance_type
      CUTOVER_TAG              = ""
      CUTOVER_CAPACITY         = local.capacity
      CUTOVER_SUBNETS          = join(",", var.subnets)
      CUTOVER_TARGET_GROUPS    = join(",", var.target_groups)
      CUTOVER_FALLBACK_SUBNETS = join(",", var.fallback_subnets)
      CUTOVER_FALLBACK_TYPES   = join(",", var.fallback_types)
      CUTOVER_FORCE            = var.force

      CUTOVER_IN_PLACE = var.in_place == null ? "" : tostring(var.in_place)
      CUTOVER_SURGE    = var.surge
      CUTOVER_CANARY   = var.canary

      CUTOVER_SHIFT             = join(",", var.shift)
      CUTOVER_TARGET_GROUP_PAIR = join(",", var.target_group_pair)
      CUTOVER_TEST_HEADER       = var.test_header

      CUTOVER_ALARM       = jsonencode(var.alarms)
      CUTOVER_CHECK       = jsonencode(var.checks)
      CUTOVER_METRIC      = ""
      CUTOVER_COMPARE     = var.compare
      CUTOVER_PASS_EARLY  = var.pass_early
      CUTOVER_NO_EVIDENCE = var.no_evidence
      CUTOVER_PAUSE_AT    = join(",", var.pause_at)
      CUTOVER_SNS         = join(",", var.sns)

      CUTOVER_CHECK_NO_EVIDENCE = var.check_no_evidence

      CUTOVER_HOOK         = jsonencode(var.hooks)
      CUTOVER_HOOK_TIMEOUT = var.hook_timeout

      CUTOVER_HEALTH_TIMEOUT = var.health_timeout
      CUTOVER_BAKE           = var.bake
      CUTOVER_CHECK_TIMEOUT  = var.check_timeout
      CUTOVER_PAUSE_TIMEOUT  = var.pause_timeout
      CUTOVER_KEEP_OLD       = var.keep_old
      CUTOVER_KEEP_FAILED    = var.keep_failed
      CUTOVER_SETTLE         = var.settle
      CUTOVER_LEASE          = var.lease
    }
  }

  lifecycle {
    precondition {
      condition     = local.in_place || local.from != "" || var.capacity != null && length(var.subnets) > 0
      error_message = "The service needs a first group: set capacity and subnets, or name one to take over with from."
    }

    precondition {
      condition     = length(var.shift) > 0 || length(var.target_group_pair) == 0 && var.test_header == ""
      error_message = "target_group_pair and test_header need shift."
    }

    precondition {
      condition     = !var.compare || length(var.shift) > 0 || length(var.metrics) > 0
      error_message = "compare needs shift, or one of metrics that counts requests and errors."
    }

    precondition {
      condition     = !local.in_place || local.from != ""
      error_message = "in_place needs the group whose instances are replaced: set group, or give its name as from."
    }

    precondition {
      condition     = var.group == null || local.in_place && var.from == ""
      error_message = "group names a group that Terraform keeps: set in_place = true, and leave out from."
    }

    precondition {
      condition     = !local.in_place || length(local.not_for_in_place) == 0
      error_message = "In place, Terraform keeps the group's settings, and its next apply would undo these. Leave out ${join(", ", local.not_for_in_place)}, and change the group or its launch template instead."
    }

    precondition {
      condition     = !contains(local.group_versions, "$Default") || local.default_is_released
      error_message = "The group follows $Default, which is not version ${local.version}, so the next apply would undo the release. Set update_default_version on the launch template, or give its default_version as launch_template_version."
    }

    precondition {
      condition     = var.surge == "" || local.in_place
      error_message = "surge needs in_place."
    }
  }
}
