package sim

import (
	"cmp"
	"strings"
)

// This file says which permissions each call needs, on which resource, and with which condition keys.

func (w *World) arnOf(service, resource string) string { return arnIn(w.Region, service, resource) }

func arnIn(region, service, resource string) string {
	return "arn:aws:" + service + ":" + region + ":" + Account + ":" + resource
}

func roleARN(name string) string { return "arn:aws:iam::" + Account + ":role/" + name }

func (w *World) passRole(arn, service string) *fault {
	if arn == "" {
		return nil
	}
	principal := service + ".amazonaws.com"
	if w.China && service == "ec2" {
		principal += ".cn"
	}
	return w.authorize("iam:PassRole", arn, map[string]string{"iam:PassedToService": principal})
}

// authorizeImage asks for the parameter that an image id refers to, if it does.
func (w *World) authorizeImage(image string) *fault {
	reference, isAlias := strings.CutPrefix(image, "resolve:ssm:")
	if !isAlias {
		return nil
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "/"), ":") // a version or label may follow
	resource := w.arnOf("ssm", "parameter/"+name)
	switch {
	case name == "arn":
		fields := strings.Split(reference, ":")
		resource = strings.Join(fields[:min(len(fields), 6)], ":")
	case strings.HasPrefix(name, "aws/service/"):
		resource = strings.Replace(resource, Account, "", 1)
	}
	return w.authorize("ssm:GetParameters", resource, nil)
}

// authorizeLaunch is what a template asks of whoever tries it.
func (w *World) authorizeLaunch(data *node) *fault {
	failed := w.authorize("ec2:RunInstances", "*", nil)
	if name := data.str("IamInstanceProfile", "Name"); name == profile {
		failed = cmp.Or(failed, w.passRole(roleARN(name), "ec2"))
	}
	return cmp.Or(failed, w.authorizeImage(data.str("ImageId")))
}

// authorizeQuery also asks for the permissions that a call needs beside its own.
func (w *World) authorizeQuery(service, name string, in *node) *fault {
	action, resource, keys := service+":"+name, "*", conditionKeys{"aws:RequestedRegion": {w.Region}}
	var also *fault
	switch {
	case name == "AssumeRole":
		resource = in.str("RoleArn")
	case service == "sts":
		return nil
	case service == "sns":
		resource = in.str("TopicArn")
	case name == "GetConsoleOutput":
		resource = w.arnOf("ec2", "instance/"+in.str("InstanceId"))
		if instance := w.consoles[in.str("InstanceId")]; instance != nil {
			keys.set("ec2:ResourceTag/aws:autoscaling:groupName", instance.Group.Name)
			if tag := instance.Group.Tags["cutover:service"]; tag.Propagate {
				keys.set("ec2:ResourceTag/cutover:service", tag.Value)
			}
		}
	case in.str("ResolveAlias") == "true":
		t := w.Template(cmp.Or(in.str("LaunchTemplateId"), in.str("LaunchTemplateName")))
		for _, version := range in.strs("LaunchTemplateVersion") {
			if t != nil && t.HasVersion(version) {
				also = cmp.Or(also, w.authorizeImage(t.data(t.resolve(version)).str("ImageId")))
			}
		}
	case !Call{Action: name}.Writes():
	case service == "autoscaling":
		return w.authorizeScaling(name, in, keys)
	case service == "elasticloadbalancing":
		return w.authorizeBalancing(name, in, keys)
	case name == "TerminateInstances", name == "CreateTags" && tagsInstances(in):
		return w.authorizeOnInstances(action, in, keys)
	case name == "CreateLaunchTemplate":
		resource = w.arnOf("ec2", "launch-template/*")
		keys.setRequestTags(in.get("TagSpecification", "1", "Tag"))
		also = w.authorize("ec2:CreateTags", resource, map[string]string{"ec2:CreateAction": name})
	case name == "DeleteLaunchTemplate":
		t := w.Template(in.str("LaunchTemplateId"))
		if t == nil {
			return nil // EC2 finds that out first
		}
		resource = w.arnOf("ec2", "launch-template/"+t.ID)
		keys.setResourceTags("ec2", t.Tags)
	}
	return cmp.Or(w.authorizeWith(action, resource, keys), also)
}

func (k conditionKeys) setRequestTags(tags *node) {
	for _, tag := range tags.items() {
		k.set("aws:RequestTag/"+tag.str("Key"), tag.str("Value"))
	}
}

func (k conditionKeys) setResourceTags(service string, tags map[string]string) {
	for key, value := range tags {
		k.set("aws:ResourceTag/"+key, value)
		k.set(service+":ResourceTag/"+key, value)
	}
}

func (w *World) authorizeScaling(name string, in *node, keys conditionKeys) *fault {
	const service = "autoscaling"
	group := cmp.Or(in.str("AutoScalingGroupName"), in.str("Tags", "1", "ResourceId"))
	if name == "TerminateInstanceInAutoScalingGroup" {
		owner := w.groupOf(in.str("InstanceId"))
		if owner == nil {
			return nil // Auto Scaling finds that out first
		}
		group = owner.Name
	}
	resource := w.arnOf(service, "autoScalingGroup:id:autoScalingGroupName/"+group)
	// A group that is gone has no tags, so a policy that asks for one denies the call.
	if g := w.Group(group); g != nil {
		for key, tag := range g.Tags {
			keys.setResourceTags(service, map[string]string{key: tag.Value})
		}
	}
	keys.setRequestTags(in.get("Tags"))
	for _, source := range in.get("TrafficSources").items() {
		keys.set(service+":TrafficSourceIdentifiers", source.str("Identifier"))
	}
	for _, list := range []string{"TargetGroupARNs", "LoadBalancerNames"} {
		keys.set(service+":"+list, in.strs(list)...)
	}
	also := cmp.Or(w.passRole(in.str("RoleARN"), service), w.passRole(in.str("ServiceLinkedRoleARN"), service))
	if name == "CreateAutoScalingGroup" {
		also = cmp.Or(also, w.authorizeWith(service+":CreateOrUpdateTags", resource, keys))
	}
	if name == "CreateAutoScalingGroup" && len(w.Groups) == 0 {
		also = cmp.Or(also, w.authorize("iam:CreateServiceLinkedRole", "*",
			map[string]string{"iam:AWSServiceName": "autoscaling.amazonaws.com"}))
	}
	return cmp.Or(w.authorizeWith(service+":"+name, resource, keys), also)
}

func (w *World) authorizeBalancing(name string, in *node, keys conditionKeys) *fault {
	const service = "elasticloadbalancing"
	action := service + ":" + name
	resource := cmp.Or(in.str("TargetGroupArn"), in.str("RuleArn"), in.str("ListenerArn"),
		w.arnOf(service, "loadbalancer/"+in.str("LoadBalancerName")))
	created := ""
	switch name {
	case "CreateTargetGroup":
		resource = w.arnOf(service, "targetgroup/"+in.str("Name")+"/*")
		created = resource
	case "CreateRule":
		created = strings.Replace(resource, ":listener/", ":listener-rule/", 1) + "/*"
	}
	if tg := w.TargetGroup(resource); tg != nil {
		keys.setResourceTags(service, tg.Tags)
	}
	if arn := in.str("RuleArn"); arn != "" {
		rule := find(w.Rules(), func(r *Rule) bool { return r.arn() == arn })
		if rule != nil {
			keys.setResourceTags(service, rule.tags)
		} else if !w.permits(action, resource, keys) {
			return denial(action, resource) // a rule that is gone has no tags, which is no fault of the policy
		}
	}
	keys.setRequestTags(in.get("Tags"))
	failed := w.authorizeWith(action, resource, keys)
	if failed == nil && created != "" && in.get("Tags") != nil {
		keys.set(service+":CreateAction", name)
		failed = w.authorizeWith(service+":AddTags", created, keys)
	}
	return failed
}
