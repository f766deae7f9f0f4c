//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
)

// hurry overrides an example's times. A broken image has the health timeout that the variable gives.
func (w *workplace) hurry(more string) {
	w.write("hurry.tf", `
variable "patience" { default = "5m" }
variable "service" { default = "web" }`)
	w.write("hurry_override.tf", fmt.Sprintf(`module "web" {
  service        = var.service
  health_timeout = var.patience
  bake           = "1s"
  settle         = "1s"
  lease          = "10s"
  %s
}`, more))
}

const broken = "-var patience=5s -var ami=" + brokenImage

func TestTheModuleReleasesRollsBackAndDestroys(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		w.open("module/examples/one-instance", w.program == "terraform")
		// Neither the shell nor a file may change what the module asks for, and text stays text.
		w.hurry(`checks = ["true", "printf %s '$(a, \"b\")' > checked"]`)
		w.write("cutover.yaml", "services:\n  web:\n    ami: "+brokenImage+"\n")
		w.env = append(w.env, "CUTOVER_AMI="+brokenImage)
		w.tf("apply -var ami=" + oldImage).exits(0)
		blue := w.moto.holds(t, 1, 2, oldImage)[0]
		if checked, _ := os.ReadFile(filepath.Join(w.dir, "checked")); string(checked) != `$(a, "b")` {
			t.Errorf("the second check wrote %q", checked)
		}
		w.plansNothing("-var ami=" + oldImage)
		says(t, w.tf("apply -var service=shop -var ami="+oldImage).exits(1), "The groups belong to the service web")

		output := w.tf("apply " + broken).exits(1)
		says(t, output[max(len(output)-700, 0):], "rolled back", "Target.ResponseCodeMismatch")
		w.moto.holds(t, 1, 2, oldImage)

		// The next apply tries again, and an interrupt leaves the rollback to the worker.
		retry := w.tf("apply -var ami=" + brokenImage)
		retry.readUntil("created web-v003")
		retry.signal(os.Interrupt)
		retry.exits(1)
		says(t, w.tf("apply -var ami="+oldImage).exits(0), "nothing to do")
		if left := w.moto.holds(t, 1, 2, oldImage)[0]; *left.Instances[0].InstanceId != *blue.Instances[0].InstanceId {
			t.Error("going back replaced the instance")
		}
		says(t, w.cutover("history web").exits(0), "interrupted")

		w.tf("apply -var ami=" + newImage).exits(0)
		w.moto.holds(t, 1, 3, newImage) // the third template is for a rollback
		w.plansNothing("-var ami=" + newImage)

		w.tf("apply " + broken).exits(1)
		w.tf("destroy " + broken).exits(0)
		w.moto.holds(t, 0, 0)
	})
}

func TestTheCanaryKeepsItsWeightsAndItsOldGroup(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		w.open("module/examples/canary", false)
		w.hurry("compare = false\n  capacity = { min = 1, max = 2 }")
		// A template that is replaced, and deleted even before the release.
		w.write("template_override.tf", `resource "aws_launch_template" "web" { name_prefix = "web-${var.ami}-" }`)
		w.tf("apply -var ami=" + oldImage).exits(0)
		says(t, w.tf("apply -var ami="+newImage).exits(0), "10%", "50%", "web-v001 is kept")
		w.moto.holds(t, 2, 3, oldImage, newImage)
		w.plansNothing("-var ami=" + newImage)

		says(t, w.tf(`apply -var tags={team="shop"} -var ami=`+newImage).exits(0), "0 added, 1 changed, 0 destroyed")
		balancing := elb.NewFromConfig(w.moto.config())
		balancer := must(balancing.DescribeLoadBalancers(t.Context(), nil))(t).LoadBalancers[0]
		listener := must(balancing.DescribeListeners(t.Context(), &elb.DescribeListenersInput{LoadBalancerArn: balancer.LoadBalancerArn}))(t).Listeners[0]
		for _, weighted := range listener.DefaultActions[0].ForwardConfig.TargetGroups {
			if live := strings.Contains(*weighted.TargetGroupArn, "/web-1/"); live != (*weighted.Weight > 0) {
				t.Errorf("%s has the weight %d", *weighted.TargetGroupArn, *weighted.Weight)
			}
		}
		w.tf("destroy -var ami=" + newImage).exits(0)
		w.moto.holds(t, 0, 0)
	})
}

// The module needs no provider, so these take a second each.
func TestTheModuleRefusesBadInput(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		w.moto, w.aws = startMoto(t)
		w.dir = filepath.Join(w.root, "module")
		w.write("terraform.tfvars", `
service         = "web"
launch_template = { id = "lt-0123456789abcdef0", arn = "arn:aws:ec2:us-east-1:999999999999:launch-template/x", latest_version = 1 }
capacity        = { min = 1, max = 2 }
subnets         = ["subnet-0a"]`)
		w.tf("init").exits(0)
		for assignment, want := range map[string]string{
			"service=web;reboot":     "Use up to 80 letters",
			"bake=30":                "Give a duration with its unit",
			"shift=[50,10]":          "Give rising whole percentages",
			"capacity={min=3,max=2}": "0 <= min <= desired <= max",
			`target_groups=["web"]`:  "Give ARNs",
			"compare=true":           "compare needs shift",
			"subnets=[]":             "The service needs a first group",
			`launch_template={id="lt-0",arn="arn:aws:ec2:us-east-1::launch-template/x",latest_version=1}`: "Set account",
		} {
			says(t, w.tf("plan -var "+assignment).exits(1), want)
		}
		says(t, w.tf("apply").exits(1), "the credentials are for account 123456789012", "says 999999999999")

		// A definition reaches cutover whole, so a misspelled limit is not dropped.
		w.write("metrics.auto.tfvars", `
metrics = {
  errors = { provider = "cloudwatch", query = "SUM(\"{{group}}\")", interval = "1m", max = 0.5 }
  slow   = { provider = "cloudwatch", query = "1", max = 2, max_ration = 1.5 }
}`)
		says(t, w.tf("apply").exits(1), `unknown field "max_ration"`)
	})
}

func TestTheModuleRefusesBadInputInPlace(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		w.dir = filepath.Join(w.root, "module")
		w.write("terraform.tfvars", `
service         = "web"
in_place        = true
group           = { name = "web", arn = "arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:x" }
launch_template = { id = "lt-0123456789abcdef0", latest_version = 2, default_version = 1 }`)
		w.tf("init").exits(0)
		w.tf("plan").exits(0)
		const (
			group          = `group={name="web",arn="arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:x",`
			followsDefault = group + `launch_template=[{version="$Default"}]}`
			mixedDefault   = `{launch_template=[{launch_template_specification=[{version="$Default"}]}]}`
		)
		for assignment, want := range map[string]string{
			group + `instance_refresh=[{strategy="Rolling"}]}`:       "The group has an instance_refresh block",
			group + "mixed_instances_policy=[" + mixedDefault + "]}": "follows $Default, which is not version 2",
			followsDefault: "follows $Default, which is not version 2",

			"ami=ami-0a -var capacity={min=1,max=2}": "Leave out ami, capacity,",
			"in_place=false":                         "set in_place = true, and leave out from",
			"group=null -var from=":                  "No ARN names the provider's region",
		} {
			says(t, w.tf("plan -var "+assignment).exits(1), want)
		}
		w.tf("plan -var launch_template_version=1 -var " + followsDefault).exits(0)
	})
}

func TestAnUpgradedModuleChangesNothingAndOutputsWhatItKnows(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		w.dir = filepath.Join(w.root, "testdata/upgrade")
		w.tf("init").exits(0)
		w.plansNothing("")

		w.write("outputs.tf", `output "web" { value = module.web }`)
		says(t, w.tf("apply").exits(0), `"group_arn" = tostring(null) "group_name" = tostring(null)`,
			`"cutover:service" = "web"`, `"ami" = "ami-0123456789abcdef0"`, `"launch_template_version" = 3`)
	})
}
