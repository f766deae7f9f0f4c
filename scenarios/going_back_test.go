package scenarios

import (
	"cmp"
	"strings"
	"testing"

	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
)

const threeVersions = `image ami-old
image ami-1
image ami-2
image ami-3
image ami-bad --broken
template web ami-old
target-group web
group web-old --template web:1 --target-groups web --capacity 1:1:4
`

const mixedTypes = "MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.InstanceType=m7i.large;" +
	"MixedInstancesPolicy.LaunchTemplate.Overrides.member.2.InstanceType=t3a.micro"

// These are played once, and not swept. A line of flags is a deploy, which must
// succeed unless it begins with "try". The line "to N" is a rollback to that release.
var waysBack = map[string]string{
	"forward again, to a release that was rolled back from": `--ami ami-1; --ami ami-2; to 1; to 2; expect exit 0
		expect group live --image ami-2`,
	"to a release that was itself a rollback to a kept group": `--ami ami-1 --keep-old 1h; cutover rollback web
		to 2; expect calls writes 0; --ami ami-3; to 2; expect exit 0; expect group live --image ami-old`,
	"to a release that ran an earlier release's copy": `--ami ami-1; --force; --ami ami-2; --ami ami-3; to 2
		expect exit 0; expect group live --image ami-1`,
	"to the kept group of a forced release": `--ami ami-1; --force --keep-old 1h; to 1; expect exit 0
		expect groups web-v001; to 1; expect calls writes 0`,
	"from a copy, when the owner's template is gone": `--ami ami-1; --ami ami-2; --ami ami-3; delete-template web
		to 1; expect exit 0; expect group live --image ami-1`,
	"with mixed instances": `target-group mixed
		group mixed --template web:1 --target-groups mixed --set ` + mixedTypes + `
		cutover deploy web --from mixed --ami ami-1; cutover deploy web --ami ami-2; cutover deploy web --ami ami-3
		to 1; expect exit 0; expect group live --image ami-1 --types m7i.large,t3a.micro`,
	"from a replaced group to a release in place": `--in-place --ami ami-1; --ami ami-2; --in-place=false --ami ami-3
		to 1; expect exit 0; expect groups web-v004; expect group live --image ami-1`,
	"in place, after $Latest has moved": `point web-old web:$Latest; template web ami-1; --in-place
		template web ami-2; --in-place; to 2; expect calls writes 0; template web ami-3; --in-place
		to 1; expect exit 0; expect output drift; expect group web-old --image ami-1 --template web --version 2`,
	"in place, after a parameter has moved": `parameter /web ami-1; template web resolve:ssm:/web; point web-old web:2
		--in-place; to 1; expect calls writes 0; parameter /web ami-2; --in-place; to 1; expect exit 0
		expect group web-old --image ami-1; to 1; expect calls writes 0`,
	"with stale reads": `aws --stale 10s; --ami ami-1; --ami ami-2; to 1; expect exit 0; to 1; expect exit 0
		expect groups web-v003`,
	"in place, with stale reads": `aws --stale 10s; --in-place --ami ami-1; --ami ami-2; to 1; expect exit 0
		expect group web-old --image ami-1; to 1; expect exit 0; expect calls writes 0`,
	"when the live group runs it and is down": `--ami ami-1; break live; wait 2m; to 1; expect exit 0
		expect groups web-v002`,
	"when someone has deleted the live group": `--ami ami-1; --ami ami-2 --keep-old 1h; delete-group web-v002; wait 1m
		to 1; expect exit 0; expect groups web-v001`,
	"when the version now fails": `--ami ami-1; --ami ami-2; when healthy green then break green; to 1
		expect exit 3; expect groups web-v002`,
	"to the live release, over an unfinished one": `--ami ami-1; when healthy green then kill; try --ami ami-2 --bake 1m
		delete-image ami-1; to 1; expect exit 0; expect groups web-v001`,
	"over a release that another process runs": `--ami ami-1; --ami ami-2
		when healthy green then cutover rollback web --to 1; try --ami ami-3 --bake 1m; expect exit 3; expect second-exit 0
		expect groups web-v004`,
	"over an unfinished rollback to another release": `--ami ami-1; --ami ami-2; --ami ami-3
		when created green then kill; to 2; to 1; expect exit 0; expect groups web-v005`,
	"repeated after a kill": `--ami ami-1; --ami ami-2; when created green then kill; to 1; to 1; expect exit 0
		expect groups web-v003`,
	"to a release from before the service was destroyed": `--ami ami-1; cutover destroy web
		--launch-template web --capacity 1:1:2 --subnets subnet-0000000a --target-groups web
		to 2; expect exit 2; expect output removal; to 1; expect exit 0; expect group live --image ami-1`,

	"not to a release that failed": `--ami ami-1; try --ami ami-bad --health-timeout 20s; to 2; expect exit 2
		expect output "never went live"; expect calls writes 0`,
	"not for a destroyed service": `--ami ami-1; cutover destroy web; to 1; expect exit 2
		expect output "web:1 --ami ami-1"`,
	"not to a kept group that cannot launch": `--ami ami-1; --ami ami-2 --keep-old 1h; delete-image ami-1; to 1
		expect exit 2; expect calls writes 0`,
	"not by ending a release for a version that is gone": `--ami ami-1; --ami ami-2; delete-image ami-1
		when healthy green then kill; try --ami ami-3 --bake 1m; to 1; expect exit 2; expect calls writes 0
		cutover abort web`,
	"not to a disabled AMI, until it is enabled": `--ami ami-1; --ami ami-2; image ami-1 --state disabled; to 1
		expect exit 2; expect output "its AMI ami-1"; expect calls writes 0; image ami-1; to 1; expect exit 0`,
	"not past the vCPU quota": `--ami ami-1; --ami ami-2; quotas --vcpus 2; to 1; expect exit 2; expect calls writes 0`,
	"not to a negative number": `--ami ami-1; --ami ami-2; cutover rollback web --to=-1; expect exit 2
		expect calls writes 0`,
}

func playWayBack(t *testing.T, story string) *sim.World {
	text, from := threeVersions, "--from web-old "
	for line := range strings.Lines(strings.ReplaceAll(story, "; ", "\n")) {
		line = strings.TrimSpace(line)
		if number, isRollback := strings.CutPrefix(line, "to "); isRollback {
			line = "cutover rollback web --to " + number
		} else if flags, mayFail := strings.CutPrefix(line, "try "); strings.HasPrefix(flags, "--") {
			line, from = "cutover deploy web --bake 0s --settle 5s "+from+flags, ""
			if !mayFail {
				line += "\nexpect exit 0"
			}
		}
		text += line + "\n"
	}
	result := parse(t, t.Name(), text).PlayOnce(t.Context(), scenario.Options{})
	if len(result.Problems) > 0 {
		t.Fatal(account(result))
	}
	return result.World
}

func TestGoingBackToARelease(t *testing.T) {
	t.Parallel()
	for name, story := range waysBack {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			playWayBack(t, story)
		})
	}
}

func TestGoingBackRestoresTheInstanceTypeAndTheTags(t *testing.T) {
	t.Parallel()
	const (
		large = "--ami ami-2 --instance-type m7i.large --tag build=2"
		later = "--ami ami-3 --instance-type t3a.micro --tag build=3"
	)
	for name, c := range map[string]struct{ story, instanceType, build string }{
		"to none":           {"--ami ami-1; " + large + "; " + later + "; to 1", "t3.micro", ""},
		"to earlier ones":   {"--ami ami-1; " + large + "; " + later + "; --ami ami-1; to 2", "m7i.large", "2"},
		"to inherited ones": {large + "; --ami ami-1; " + later + "; to 2", "m7i.large", "2"},
		"with the same AMI": {large + "; --tag build=3; to 1", "m7i.large", "2"},
		"forward again":     {"--ami ami-1; " + large + "; to 1; to 2", "m7i.large", "2"},
		"forward, after a kept group came back": {
			large + "; " + later + " --keep-old 1h; cutover rollback web; to 2", "t3a.micro", "3",
		},
		"to a kept group that came back": {
			large + "; " + later + " --keep-old 1h; to 1; " + later + "; to 3", "m7i.large", "2",
		},
	} {
		for kind, first := range map[string]string{"replaced": "", "in place": "--in-place "} {
			t.Run(name+", "+kind, func(t *testing.T) {
				t.Parallel()
				last := c.story[strings.LastIndex(c.story, "; "):]
				world := playWayBack(t, first+c.story+"; expect exit 0"+last+"; expect exit 0; expect calls writes 0")
				world.Observer = nil
				account := awscloud.New(sim.Config(world.Answer))
				groups, err := account.Groups.Named(t.Context(), world.Groups[0].Name)
				if err != nil {
					t.Fatal(err)
				}
				g := groups[0]
				template, err := account.Templates.Template(t.Context(), g.Template.ID, g.Template.Version)
				build := cmp.Or(g.Tag("build"), template.InstanceTags["build"])
				if runs := g.Instances[len(g.Instances)-1].Type; runs != c.instanceType || build != c.build {
					t.Errorf("%s runs on %s, with the build %q (%v)", g.Name, runs, build, err)
				}
			})
		}
	}
}
