package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// These tests run on the simulator, with its drains, stale reads and requests,
// and a stand-in for the program. The integration tests have the real ones.

const account = `
image ami-old
image ami-new
image ami-bad --broken --console "web: fatal: no configuration"
image ami-hopeless --launch-error "Client.InternalError: Client error on launch"
target-group web --lasting 20s --drain 30s
template web-ami-old ami-old
group web-ami-old-asg --template web-ami-old:$Latest --target-groups web
`

const blue = "web-ami-old-asg"

// bench is an account and a state, and is the program too.
type bench struct {
	*testing.T
	world *sim.World
	clock *sim.Process
	cloud cloud.Cloud
	run   *run
	said  []string
	last  orchestrator.Event

	objects []stateObject
	pushed  []byte
	// next is what any plan shows, and applying what an apply does.
	next     []*tfjson.ResourceChange
	applying func(context.Context) error
	// onPush may refuse one.
	onPush func() error
}

type stateObject struct {
	kind, marks string
	attributes  map[string]any
}

// onBench plays a test in virtual time, with blue and its template in the state.
func onBench(t *testing.T, more string, test func(*bench)) {
	parsed, err := scenario.Read("account", strings.NewReader(account+more))
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t}
	if b.world, err = parsed.Build(scenario.Start); err != nil {
		t.Fatal(err)
	}
	config := sim.Config(func(r *http.Request) (*http.Response, error) { return b.world.Answer(r) })
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	b.cloud = awscloud.New(config)
	scheduler := sim.NewScheduler(b.world)
	scheduler.Go(func(clock *sim.Process) {
		b.clock = clock
		b.run = &run{program: b, scratch: t.TempDir(), Options: Options{
			Settings: Settings{Dir: t.TempDir()}, Clock: clock, RepairCommand: "cutover terraform repair",
			Connect: func(context.Context, string) (aws.Config, error) { return config, nil },
			Confirm: func(context.Context, string) error { return nil },
			OnEvent: func(event orchestrator.Event) { b.said, b.last = append(b.said, event.Message), event },
		}}
		b.wait(time.Minute)
		test(b)
	})
	scheduler.Run(nil)
}

func (b *bench) wait(d time.Duration) { _ = b.clock.Sleep(b.Context(), d) }

// launch makes a template and a group as the configuration would for an image.
func (b *bench) launch(image string) string {
	template := b.world.AddTemplate("web-" + image)
	template.AddVersion(image, sim.Launch{Type: "t3.micro", SecurityGroup: "sg-0000000a", Device: "/dev/sdf"})
	return b.launchFrom(template.Name, template.Name+"-asg")
}

func (b *bench) launchFrom(template, name string) string {
	b.wait(30 * time.Second) // so that the template shows
	err := b.cloud.Groups.Create(b.Context(), cloud.NewGroup{
		Name:         name,
		Template:     cloud.TemplateRef{ID: b.world.Template(template).ID, Version: cloud.Latest},
		Min:          2,
		Max:          2,
		Subnets:      []string{"subnet-0000000a"},
		TargetGroups: []string{b.world.TargetGroup("web").ARN},
		Grace:        time.Hour,
	})
	if err != nil {
		b.Fatal(err)
	}
	return name
}

func (b *bench) groupValues(name string) map[string]any {
	g := b.world.Group(name)
	return map[string]any{
		"id":                        name,
		"name":                      name,
		"arn":                       g.ARN,
		"min_size":                  2,
		"min_elb_capacity":          2,
		"wait_for_capacity_timeout": "10m",
		"vpc_zone_identifier": []string{
			"subnet-0000000a",
		},
		"target_group_arns": []string{b.world.TargetGroup("web").ARN},
		"launch_template":   []map[string]string{{"id": g.Template.ID, "version": cloud.Latest}},
	}
}

func (b *bench) templateValues(name string) map[string]any {
	t := b.world.Template(name)
	return map[string]any{
		"id": t.ID, "name": name, "arn": "arn:aws:ec2:us-east-1::launch-template/" + t.ID,
		"image_id": b.world.ImageOfVersion(name), "instance_type": "t3.micro", "latest_version": t.Versions(),
	}
}

// store sets the state. Each entry is a group or a template, with "deposed" or "tainted" after it.
func (b *bench) store(entries ...string) {
	b.objects, b.pushed = nil, nil
	for _, entry := range entries {
		name, marks, _ := strings.Cut(entry, " ")
		if b.world.Group(name) == nil {
			b.objects = append(b.objects, stateObject{templateKind, marks, b.templateValues(name)})
			continue
		}
		values := b.groupValues(name)
		if strings.Contains(marks, "tainted") {
			values["arn"] = nil // as the provider leaves it
		}
		b.objects = append(b.objects, stateObject{groupKind, marks, values})
	}
}

func (b *bench) pull(context.Context) ([]byte, error) {
	if b.pushed != nil {
		return b.pushed, nil
	}
	instances := map[string][]map[string]any{}
	for i, o := range b.objects {
		instance := map[string]any{"attributes": o.attributes}
		if strings.Contains(o.marks, "deposed") {
			instance["deposed"] = fmt.Sprintf("%08x", i)
		}
		if strings.Contains(o.marks, "tainted") {
			instance["status"] = "tainted"
		}
		instances[o.kind] = append(instances[o.kind], instance)
	}
	var resources []map[string]any
	for _, kind := range []string{groupKind, templateKind, configurationKind, "aws_instance", "aws_lb_target_group"} {
		resources = append(resources,
			map[string]any{"mode": "managed", "type": kind, "name": "web", "instances": instances[kind]})
	}
	return json.Marshal(map[string]any{"version": 4, "serial": 1, "resources": resources})
}

func (b *bench) push(_ context.Context, state []byte) error {
	if b.onPush != nil {
		if err := b.onPush(); err != nil {
			return err
		}
	}
	b.pushed = state
	return nil
}

func (*bench) save(_ context.Context, state []byte, file string) (orchestrator.Advice, error) {
	return orchestrator.Advice{}, writeDurably(file, state)
}

func (b *bench) plan(context.Context, planRequest, func(string)) error { return nil }

func (b *bench) read(context.Context, string, func(string)) (*tfjson.Plan, error) {
	return &tfjson.Plan{ResourceChanges: b.next}, nil
}

func (b *bench) apply(ctx context.Context, _ string, _ func(string)) error {
	b.next = nil
	return b.applying(ctx)
}

func (*bench) checkLock(context.Context) error { return nil }
func (*bench) commandLine() string             { return "terraform" }

var errTimeout = errors.New("timeout while waiting for capacity")

func (b *bench) repair(exit int, texts ...string) {
	b.Helper()
	b.ends(b.run.repair(b.Context(), nil), exit, texts...)
}

func (b *bench) ends(err error, exit int, texts ...string) {
	b.Helper()
	output := strings.Join(append(b.said, fmt.Sprint(err)), "\n")
	if got := command.ExitCode(err); got != exit {
		b.Errorf("exit %d, want %d:\n%s", got, exit, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			b.Errorf("no %q in:\n%s", text, output)
		}
	}
	b.said = nil
}

// has checks the state, in the words of store.
func (b *bench) has(want ...string) {
	b.Helper()
	pulled, _ := b.pull(b.Context())
	s, _ := parseState(pulled)
	var got []string
	for _, o := range s.objects {
		got = append(got,
			o.Name+map[bool]string{true: " deposed"}[o.deposed()]+map[bool]string{true: " tainted"}[o.tainted()])
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		b.Errorf("the state has %q, want %q", got, want)
	}
}

// leaves checks the account, and that no request has failed.
func (b *bench) leaves(templates int, groups ...string) {
	b.Helper()
	got := b.world.Counts()
	if fmt.Sprint(got.Groups) != fmt.Sprint(groups) || got.Templates != templates || got.Failed > 0 || got.Sent == 0 {
		b.Errorf("got %+v, want the groups %v, %d templates and no failed request", got, groups, templates)
	}
}
