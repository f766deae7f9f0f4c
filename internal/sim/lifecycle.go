package sim

import (
	"encoding/json"
	"slices"
	"strings"
)

// This file has the lifecycle actions that only a call completes, and the
// events that Auto Scaling sends.

// action is a lifecycle action.
type action struct {
	Hook  Hook
	Token string
	// proceed is called when the instance's last action has ended.
	proceed func()
}

// outside reports whether something other than the instance must complete the hook.
func (h Hook) outside() bool { return strings.HasPrefix(h.Name, "cutover-") }

// awaitHooks sends an event for each hook of a transition. It returns the
// function to call when the instance has done its own part, after which
// proceed runs once no action is left.
func (w *World) awaitHooks(instance *Instance, onLaunch bool, proceed func()) (ownPartDone func()) {
	own := &action{Token: "token-" + instance.ID, proceed: proceed}
	if hook := instance.Group.hook(onLaunch); hook != nil {
		own.Hook = *hook
	}
	instance.actions = []*action{own}
	for _, hook := range instance.Group.Hooks {
		if hook.OnLaunch != onLaunch {
			continue
		}
		begun := &action{Hook: hook, Token: w.newID("token-"), proceed: proceed}
		if hook.outside() {
			instance.actions = append(instance.actions, begun)
			w.After(hook.Timeout, func() { instance.finish(begun) })
		}
		w.tell(
			Happening{
				Kind:     ActionBegan,
				Group:    instance.Group,
				Instance: instance,
				Event:    w.actionEvent(instance, begun),
			},
		)
	}
	return func() { instance.finish(own) }
}

func (i *Instance) finish(action *action) {
	if at := slices.Index(i.actions, action); at >= 0 {
		if i.actions = slices.Delete(i.actions, at, at+1); len(i.actions) == 0 {
			action.proceed()
		}
	}
}

// releaseFrom lets an instance go on without a termination hook that has been deleted.
func (w *World) releaseFrom(hook Hook, instance *Instance) {
	w.noteCut(hook, instance)
	if waiting := find(instance.actions, func(a *action) bool { return a.Hook.Name == hook.Name }); waiting != nil {
		instance.finish(waiting)
	}
}

func (w *World) noteCut(hook Hook, instance *Instance) {
	instance.hookCut = instance.hookCut || !hook.OnLaunch && !hook.outside() && w.caller != Admin
}

// abandonAction gives up an instance that waits for a launch hook of that name.
func abandonAction(w *World, g *Group, in *node) (func(), *fault) {
	instance := g.instance(in.str("InstanceId"))
	named := func(h Hook) bool { return h.OnLaunch && h.Name == in.str("LifecycleHookName") }
	if instance == nil || instance.Lifecycle != pendingWait || !slices.ContainsFunc(g.Hooks, named) {
		return nil, noAction(in)
	}
	return func() {
		w.tell(Happening{Kind: LaunchAbandoned, Group: g, Instance: instance})
		w.abandonLaunch(instance, "Lifecycle Action Completed with ABANDON Result")
	}, nil
}

func noAction(in *node) *fault {
	return invalid("No active Lifecycle Action found with instance ID %s", in.str("InstanceId"))
}

func completeAction(w *World, g *Group, in *node) ([]*node, *fault) {
	if in.str("LifecycleActionResult") == "ABANDON" {
		return writes(abandonAction)(w, in)
	}
	for _, instance := range g.Instances {
		found := find(instance.actions, func(a *action) bool {
			named := a.Token == in.str("LifecycleActionToken") ||
				in.get("LifecycleActionToken") == nil && instance.ID == in.str("InstanceId")
			return named && a.Hook.Name == in.str("LifecycleHookName")
		})
		if found != nil && strings.HasSuffix(instance.Lifecycle, ":Wait") &&
			in.str("LifecycleActionResult") == "CONTINUE" {
			if w.TooEarly--; w.TooEarly >= 0 {
				break
			}
			w.noteCut(found.Hook, instance)
			instance.finish(found)
			return nil, nil
		}
	}
	return nil, noAction(in)
}

func (w *World) actionEvent(instance *Instance, action *action) []byte {
	kind, transition, from, to := "EC2 Instance-terminate Lifecycle Action", terminatingTransition, "AutoScalingGroup", "EC2"
	if action.Hook.OnLaunch {
		kind, transition, from, to = "EC2 Instance-launch Lifecycle Action", launchingTransition, to, from
	}
	return w.event(kind, instance, map[string]string{
		"LifecycleActionToken": action.Token,
		"LifecycleHookName":    action.Hook.Name,
		"LifecycleTransition":  transition,
		"Origin":               from,
		"Destination":          to,
	})
}

// event is in EventBridge's shape.
func (w *World) event(kind string, instance *Instance, detail map[string]string) []byte {
	detail["AutoScalingGroupName"], detail["EC2InstanceId"] = instance.Group.Name, instance.ID
	data, _ := json.Marshal(map[string]any{ // plain data
		"version":     "0",
		"id":          instance.ID,
		"source":      "aws.autoscaling",
		"detail-type": kind,
		"account":     Account,
		"region":      w.Region,
		"time":        w.now,
		"resources":   []string{instance.Group.ARN},
		"detail":      detail,
	})
	return data
}
