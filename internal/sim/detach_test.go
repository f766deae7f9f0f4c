package sim_test

import (
	"testing"

	"github.com/cutover/cutover/internal/sim"
)

const (
	detach       = "DetachInstances&ShouldDecrementDesiredCapacity=false&InstanceIds.member.1="
	detachAndCut = "DetachInstances&ShouldDecrementDesiredCapacity=true&InstanceIds.member.1="
	membership   = "DescribeAutoScalingInstances&InstanceIds.member.1="
	inEC2        = "ec2:DescribeInstances&InstanceId.1="
	shutDown     = "ec2:TerminateInstances&InstanceId.1="
)

func protectDetached(w *sim.World) { w.Detached[0].TerminationProtected = true }

func TestDetachedInstances(t *testing.T) {
	play(t, []trap{
		{name: "a detach drains, runs no hook and ignores protection", setUp: hooked, steps: []any{
			protect + "#0", detach + "#0", "19s", state("1:2:6 1a Detaching, 1b InService, 1a InService"),
			membership + "#0 -> Detaching", "2s", state("1:2:6 1b InService, 1a InService"),
			inEC2 + "#0 -> running", detach + "#0 -> not part of", terminate + "#0 -> No managed instance",
		}},
		{name: "its decrement obeys the minimum and counts once", setUp: usual, steps: []any{
			detachAndCut + "#0", detachAndCut + "#0 -> is not in InService or Standby",
			detachAndCut + "#1 -> update the AutoScalingGroup sizes", state("1:1:6 1a Detaching, 1b InService"),
		}},
		{name: "a pending or terminating instance cannot be detached", setUp: usual, steps: []any{
			terminate + "#0", detach + "#0 -> is not in InService", detach + "#2 -> is not in InService",
		}},
		{name: "a forced delete takes an instance that is still detaching", setUp: usual, steps: []any{
			detachAndCut + "#0", "DeleteAutoScalingGroup&ForceDelete=true",
			state("0:0:0 1a Terminating, 1b Terminating"),
		}},
		{name: "EC2 tags and terminates it", setUp: usual, steps: []any{
			"ec2:CreateTags&Tag.1.Key=why&Tag.1.Value=broken&ResourceId.1=#0", detach + "#0", "21s",
			inEC2 + "#0 -> <value>broken<", shutDown + "#0", shutDown + "#0", inEC2 + "#0 -> terminated",
		}},
		{name: "termination protection holds against EC2", setUp: usual, steps: []any{
			detach + "#0", "21s", protectDetached, shutDown + "#0 -> OperationNotPermitted",
		}},
	})
}
