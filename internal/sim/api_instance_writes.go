package sim

import (
	"maps"
	"slices"
	"strings"
)

// This file has the calls by which EC2 itself tags and terminates instances.

const (
	// groupNameTag is Auto Scaling's, which it takes off an instance that it has detached.
	groupNameTag     = "aws:autoscaling:groupName"
	mostInstanceTags = 50
)

func tagsInstances(in *node) bool { return strings.HasPrefix(in.str("ResourceId", "1"), "i-") }

func createTags(w *World, in *node) ([]*node, *fault) {
	if tagsInstances(in) {
		return tagInstances(w, in)
	}
	return onTemplateTags(func(tags map[string]string, tag *node) { tags[tag.str("Key")] = tag.str("Value") })(w, in)
}

// tagsOf is the instance's own tags, and those that it got from its group.
func tagsOf(instance *Instance) map[string]string {
	tags := instanceTagsOf(instance.template.data(instance.version))
	for key, tag := range instance.Group.Tags {
		if tag.Propagate {
			tags[key] = tag.Value
		}
	}
	if maps.Copy(tags, instance.Tags); instance.InGroup() {
		tags[groupNameTag] = instance.Group.Name
	}
	return tags
}

// instancesNamed fails for an instance that EC2 does not know.
func (w *World) instancesNamed(ids []string) (instances []*Instance, _ *fault) {
	for _, id := range ids {
		if w.consoles[id] == nil {
			return nil, noInstance(id)
		}
		instances = append(instances, w.consoles[id])
	}
	return instances, nil
}

func tagInstances(w *World, in *node) ([]*node, *fault) {
	instances, failed := w.instancesNamed(in.strs("ResourceId"))
	for _, instance := range instances {
		own, all := map[string]string{}, tagsOf(instance)
		maps.Copy(own, instance.Tags)
		for _, tag := range in.get("Tag").items() {
			if strings.HasPrefix(tag.str("Key"), "aws:") {
				return nil, refuse(
					"InvalidParameterValue",
					"Tag keys starting with 'aws:' are reserved for internal use",
				)
			}
			own[tag.str("Key")], all[tag.str("Key")] = tag.str("Value"), tag.str("Value")
		}
		maps.DeleteFunc(all, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
		if len(all) > mostInstanceTags {
			return nil, refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
		}
		w.beforeInstanceWrite(instance)
		instance.Tags = own
	}
	return nil, failed
}

// terminateInstances waits for no drain and no hook. A repeat does no harm.
func terminateInstances(w *World, in *node) ([]*node, *fault) {
	instances, failed := w.instancesNamed(in.strs("InstanceId"))
	for _, instance := range instances {
		if instance.Ended {
			continue
		}
		if instance.TerminationProtected {
			return nil, refuse("OperationNotPermitted", "The instance '%s' may not be terminated. "+
				"Modify its 'disableApiTermination' instance attribute and try again.", instance.ID)
		}
		w.tell(Happening{Kind: InstanceTerminatedInEC2, Group: instance.Group, Instance: instance})
		if w.beforeInstanceWrite(instance); instance.InGroup() {
			w.Terminate(instance)
		} else {
			w.EndDetached(instance)
		}
	}
	return nil, failed
}

// authorizeOnInstances is for EC2's calls that name instances, whose tags a policy may ask for.
func (w *World) authorizeOnInstances(action string, in *node, keys conditionKeys) *fault {
	keys.setRequestTags(in.get("Tag"))
	for _, tag := range in.get("Tag").items() {
		keys.set("aws:TagKeys", tag.str("Key"))
	}
	for _, id := range slices.Concat(in.strs("ResourceId"), in.strs("InstanceId")) {
		own := maps.Clone(keys)
		if instance := w.consoles[id]; instance != nil {
			own.setResourceTags("ec2", tagsOf(instance))
		}
		if denied := w.authorizeWith(action, w.arnOf("ec2", "instance/"+id), own); denied != nil {
			return denied
		}
	}
	return nil
}
