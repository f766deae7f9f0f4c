package sim

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// ConsoleSecret is what every boot script is careless enough to print.
const ConsoleSecret = "hunter2"

var (
	statusFilters = filters{
		"instance-status.status": "instanceStatus/status", "system-status.status": "systemStatus/status",
	}
	instanceFilters = filters{
		"instance-id": "instanceId", "image-id": "imageId", "instance-state-name": "instanceState/name",
		"instance-type": "instanceType", "instance-lifecycle": "instanceLifecycle",
		"private-ip-address": "privateIpAddress", "availability-zone": "placement/availabilityZone",
		"subnet-id": "subnetId", "vpc-id": "vpcId",
	}.tagged()
)

var instanceActions = map[string]queryAction{
	"DescribeInstances":  describeInstances,
	"TerminateInstances": terminateInstances,

	"DescribeInstanceStatus": statusFilters.on(func(w *World, in *node) ([]*node, *fault) {
		var running []string
		for _, instance := range w.running() {
			running = append(running, instance.ID)
		}
		statuses := branch("instanceStatusSet")
		for _, id := range orAll(in.strs("InstanceId"), running...) {
			instance, status := w.consoles[id], "ok"
			switch {
			case instance == nil:
				return nil, noInstance(id)
			case instance.Ended:
				continue
			case w.now.Before(instance.appStarts):
				status = "initializing"
			case instance.Broken && w.applicationStatus(instance) == "":
				status = "impaired"
			}
			application := w.applicationStatus(instance)
			statuses.children = append(
				statuses.children,
				member(
					leaf("instanceId", id),
					branch("instanceStatus", leaf("status", status)),
					branch("systemStatus", leaf("status", "ok")),
					when(application != "", branch("applicationStatus", leaf("status", application))),
				),
			)
		}
		return []*node{statuses}, nil
	}),

	// The simulated console is lost with the instance, as a real one soon is.
	"GetConsoleOutput": func(w *World, in *node) ([]*node, *fault) {
		instance := w.consoles[in.str("InstanceId")]
		switch {
		case instance == nil:
			return nil, noInstance(in.str("InstanceId"))
		case instance.Ended || instance.Lifecycle == pending:
			return nil, nil
		}
		text := "[    0.000000] Linux is booting\r\n[\x1b[0;32m  OK  \x1b[0m] Started cloud-init\r\n" +
			"+ export DB_PASSWORD=" + ConsoleSecret + "\r\n" +
			strings.ReplaceAll(w.Images[instance.Image].Console, `\n`, "\r\n")
		return []*node{leaf("output", base64.StdEncoding.EncodeToString([]byte(text)))}, nil
	},
}

// describeInstances gives each instance a reservation of its own.
func describeInstances(w *World, in *node) ([]*node, *fault) {
	ids := in.strs("InstanceId")
	if _, failed := w.instancesNamed(ids); failed != nil {
		return nil, failed
	}
	isWanted := func(id string) bool { return len(ids) == 0 || slices.Contains(ids, id) }
	if len(ids) == 0 && in.str("Filter", "1", "Name") == "instance-id" {
		isWanted = anyOf(in.strs("Filter", "1", "Value")) // spares a large account the describing of them all
	}
	terminated := slices.DeleteFunc(slices.Clone(w.Detached), func(i *Instance) bool { return !i.Ended })
	asked := slices.DeleteFunc(append(w.running(), terminated...), func(i *Instance) bool { return !isWanted(i.ID) })
	described := list("", asked, func(i *Instance) *node {
		return w.recall(instanceKey+i.ID, func() *node { return w.describeEC2Instance(i) })
	})
	reply, failed := w.filteredPage("reservationSet", described.children, instanceFilters, in, 1000)
	if failed == nil {
		reserve := func(instance *node) *node { return member(branch("instancesSet", instance)) }
		reply[0] = list(reply[0].name, reply[0].children, reserve)
	}
	return reply, failed
}

func (w *World) describeEC2Instance(i *Instance) *node {
	state, tags := "running", tagsOf(i)
	if i.Ended {
		state = "terminated"
	} else if i.stopped {
		state = "stopped"
	}
	return member(
		leaf("instanceId", i.ID), leaf("imageId", i.Image), branch("instanceState", leaf("name", state)),
		leaf("privateIpAddress", w.address(i)), leaf("instanceType", i.instanceType),
		branch("placement", leaf("availabilityZone", i.Zone())), leaf("subnetId", i.subnet.ID), leaf("vpcId", vpc),
		when(i.spot, leaf("instanceLifecycle", "spot")),
		list("tagSet", slices.Sorted(maps.Keys(tags)), func(key string) *node {
			return member(leaf("key", key), leaf("value", tags[key]))
		}),
	)
}

func noInstance(id string) *fault {
	return refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
}
