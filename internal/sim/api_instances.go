package sim

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// ConsoleSecret is what every boot script is careless enough to print.
const ConsoleSecret = "hunter2"

var instanceActions = map[string]queryAction{
	"DescribeInstances": func(w *World, in *node) ([]*node, *fault) {
		ids := in.strs("InstanceId")
		if in.str("Filter", "1", "Name") == "instance-id" {
			ids = in.strs("Filter", "1", "Value")
		}
		terminated := slices.DeleteFunc(slices.Clone(w.Detached), func(i *Instance) bool { return !i.Ended })
		asked := slices.DeleteFunc(append(w.running(), terminated...), func(i *Instance) bool {
			return len(ids) > 0 && !slices.Contains(ids, i.ID)
		})
		found := list("", asked, func(i *Instance) *node {
			return w.recall(instanceKey+i.ID, func() *node { return w.describeReservation(i) })
		})
		page, next, failed := w.page(found.children, in, "MaxResults", 1000, 1000)
		return []*node{branch("reservationSet", page...), when(next != nil, leaf("nextToken", next.str()))}, failed
	},

	"TerminateInstances": terminateInstances,

	"DescribeInstanceStatus": func(w *World, in *node) ([]*node, *fault) {
		statuses := branch("instanceStatusSet")
		for _, id := range in.strs("InstanceId") {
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
	},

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

// describeReservation has just the one instance.
func (w *World) describeReservation(i *Instance) *node {
	state, tags := "running", tagsOf(i)
	if i.Ended {
		state = "terminated"
	} else if i.stopped {
		state = "stopped"
	}
	return member(branch("instancesSet", member(
		leaf("instanceId", i.ID), leaf("imageId", i.Image), branch("instanceState", leaf("name", state)),
		leaf("privateIpAddress", w.address(i)), leaf("instanceType", i.instanceType),
		when(i.spot, leaf("instanceLifecycle", "spot")),
		list("tagSet", slices.Sorted(maps.Keys(tags)), func(key string) *node {
			return member(leaf("key", key), leaf("value", tags[key]))
		}),
	)))
}

func noInstance(id string) *fault {
	return refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
}
