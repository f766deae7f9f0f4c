package sim

import "slices"

// A launch configuration is kept as a Template of one version, which no call of EC2 can see.

var launchConfigurationActions = map[string]queryAction{
	"CreateLaunchConfiguration":    createLaunchConfiguration,
	"DescribeLaunchConfigurations": describeLaunchConfigurations,
	"DeleteLaunchConfiguration":    deleteLaunchConfiguration,
}

func (w *World) launchConfiguration(name string) (*Template, *fault) {
	if t := find(w.launchConfigurations, func(t *Template) bool { return t.Name == name }); t != nil {
		return t, nil
	}
	return nil, invalid("Launch configuration name not found - Launch configuration %s not found", name)
}

// configurationName is "" for a launch template.
func (t *Template) configurationName() string { return t.configuration.str("LaunchConfigurationName") }

func createLaunchConfiguration(w *World, in *node) ([]*node, *fault) {
	name, image := in.str("LaunchConfigurationName"), in.str("ImageId")
	data := branch("", in.get("ImageId"), in.get("InstanceType"), in.get("KeyName"),
		branch("SecurityGroupId", in.get("SecurityGroups").items()...))
	if old, _ := w.launchConfiguration(name); old != nil {
		return nil, refuse("AlreadyExists", "Launch Configuration by this name already exists - %s", name)
	}
	if w.launchable(image) == nil {
		return nil, invalid("AMI %s is invalid: The image id '[%[1]s]' does not exist", image)
	}
	if failed := w.checkNames(data); failed != nil {
		return nil, invalid("%s", failed.message)
	}
	described := member(in.without("Action", "Version")...)
	described.put(leaf("CreatedTime", w.now))
	described.put(leaf("LaunchConfigurationARN",
		w.arnOf("autoscaling", "launchConfiguration:"+w.newID("")+":launchConfigurationName/"+name)))
	w.launchConfigurations = append(w.launchConfigurations,
		&Template{Name: name, Default: 1, versions: []*version{{data: data}}, configuration: described})
	return nil, nil
}

func describeLaunchConfigurations(w *World, in *node) ([]*node, *fault) {
	var found []*node
	for _, t := range w.launchConfigurations {
		if slices.Contains(orAll(in.strs("LaunchConfigurationNames"), t.Name), t.Name) {
			found = append(found, t.configuration)
		}
	}
	return w.paged("LaunchConfigurations", found, in, 50, 100)
}

func deleteLaunchConfiguration(w *World, in *node) ([]*node, *fault) {
	t, failed := w.launchConfiguration(in.str("LaunchConfigurationName"))
	if failed != nil {
		return nil, failed
	}
	if user := find(w.Groups, func(g *Group) bool { return g.Template == t }); user != nil {
		return nil, refuse("ResourceInUse",
			"Cannot delete launch configuration %s because it is attached to AutoScalingGroup %s", t.Name, user.Name)
	}
	t.deleted = true
	w.launchConfigurations = slices.DeleteFunc(w.launchConfigurations, func(other *Template) bool { return other == t })
	return nil, nil
}
