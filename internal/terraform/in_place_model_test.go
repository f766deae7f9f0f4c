package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// model stands in for Terraform and its provider, on a configuration of groups that stay. It
// plans from the simulated account, and applies to it. The integration tests hold it to the real ones.
type model struct {
	*bench
	image string
	units []*unit
	// note is the input of a resource that has nothing to do with the groups, and noted its state.
	note, noted string
	plans       map[string][]func()
	spec        orchestrator.Spec
	policy      fleet.Policy
	asked       []string
	// service is the name that cutover.yaml gives every group, if any.
	service string
	// edit may alter each change of a plan.
	edit func(planRequest, *tfjson.ResourceChange)
	// locked fails the next apply before it begins.
	locked bool
	// onCall hears of each write to AWS and each run of the program.
	onCall func(what string)
	// dead stops all of a command's calls, as a kill does.
	dead      bool
	interrupt chan struct{}
	stop      context.CancelFunc
}

// shape is how a group's configuration is written.
type shape struct {
	// version is latest_version, default_version, $Latest, $Default or "", which leaves it out.
	version                  string
	refresh, mixed, replaced bool
	triggers                 []string
}

func (s shape) String() string {
	return fmt.Sprintf("version=%s refresh=%t mixed=%t replaced=%t", s.version, s.refresh, s.mixed, s.replaced)
}

// unit is a group and its launch template.
type unit struct {
	shape
	name     string
	template *sim.Template
	// stated is the group's setting in the state.
	stated      cloud.TemplateRef
	tag, tagged string
	// image overrides the configuration's.
	image string
}

var launchSettings = sim.Launch{Type: "t3.micro", SecurityGroup: "sg-0000000a", Device: "/dev/sdf"}

func onModel(t *testing.T, more string, shapes []shape, test func(*model)) {
	for i, s := range shapes {
		version := map[string]string{"latest_version": "1", "default_version": "1", "": cloud.Default}[s.version]
		more += fmt.Sprintf("\ntemplate app%[1]d ami-old\ntarget-group app%[1]d --drain 5s\n"+
			"group app%[1]d --template app%[1]d:%[2]s --target-groups app%[1]d --capacity 2:2:2", i, cmp.Or(version, s.version))
		if s.mixed {
			more += " --set MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.InstanceType=t3.micro"
		}
	}
	onBench(t, more, func(b *bench) {
		m := &model{bench: b, image: "ami-old", plans: map[string][]func(){}, spec: orchestrator.NewSpec("")}
		m.spec.Bake, m.spec.HealthTimeout = 5*time.Second, time.Minute
		m.policy = fleet.Policy{OnFailure: fleet.Stop, RateShare: 50, WaitWarning: time.Hour, WaitTimeout: time.Hour}
		for i, s := range shapes {
			g := b.world.Group(fmt.Sprint("app", i))
			m.units = append(m.units, &unit{shape: s, name: g.Name, template: g.Template, stated: setting(g)})
		}
		test(m)
	})
}

func setting(g *sim.Group) cloud.TemplateRef {
	return cloud.TemplateRef{ID: g.Template.ID, Version: g.Version}
}

var errKilled = errors.New("killed")

func (m *model) call(what string) error {
	if m.onCall != nil && !m.dead {
		m.onCall(what)
	}
	if m.dead {
		return errKilled
	}
	return nil
}

func (m *model) kill() {
	m.dead = true
	m.stop()
}

// command is a new process.
func (m *model) command() (context.Context, *run) {
	config := sim.Config(func(r *http.Request) (*http.Response, error) {
		body, _ := sim.ReadBody(r)
		if call := sim.CallOf(r, body); m.dead || call.Writes() && !call.Store && m.call(call.Action) != nil {
			return nil, errKilled
		}
		return m.world.AnswerBody(r, body), nil
	})
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	ctx, stop := context.WithCancel(m.Context())
	m.dead, m.stop, m.interrupt, m.asked = false, stop, make(chan struct{}), nil
	r := &run{program: m, scratch: m.run.scratch, Options: m.run.Options}
	r.Table, r.Interrupt, r.InPlace = "cutover", m.interrupt, true
	r.Connect = func(context.Context, string) (aws.Config, error) { return config, nil }
	r.Confirm = func(ctx context.Context, question string) error {
		m.asked = append(m.asked, question)
		return m.run.Confirm(ctx, question)
	}
	return ctx, r
}

func (m *model) applyInPlace(savedPlan string) error {
	ctx, r := m.command()
	return r.applyInPlace(ctx, savedPlan, time.Minute, Releasing{
		Named: func(_, _ string) string { return m.service },
		Request: func(services []string) (fleet.Request, error) {
			request := fleet.Request{Policy: m.policy}
			for _, name := range services {
				m.spec.Service = name
				request.Services = append(request.Services, fleet.Service{Spec: m.spec})
			}
			return request, nil
		},
		Fleet: func(ctx context.Context, request fleet.Request) (*fleet.Run, error) {
			connect := func(ctx context.Context, at fleet.Place) (aws.Config, error) { return r.Connect(ctx, at.Region) }
			config := fleet.Config{
				Connect:   connect,
				Table:     r.Table,
				Clock:     r.Clock,
				Interrupt: r.Interrupt,
				OnEvent:   r.OnEvent,
			}
			return fleet.New(config).Deploy(ctx, request)
		},
	})
}

func (m *model) releases(image string, exit int, texts ...string) {
	m.Helper()
	m.image = image
	m.ends(m.applyInPlace(""), exit, texts...)
}

func (m *model) repairs(exit int, texts ...string) {
	m.Helper()
	ctx, r := m.command()
	m.ends(r.repair(ctx, nil), exit, texts...)
}

type values = map[string]any

func (u *unit) templateValues(w *sim.World) values {
	return values{
		"id": u.template.ID, "name": u.template.Name, "instance_type": "t3.micro",
		"arn":            "arn:aws:ec2:us-east-1::launch-template/" + u.template.ID,
		"image_id":       w.ImageOfVersion(fmt.Sprint(u.template.Name, ":", u.template.Versions())),
		"latest_version": u.template.Versions(), "default_version": u.template.Default,
	}
}

// launching spells the attributes that name the template, for values and for after_unknown alike.
func (u *unit) launching(id, version any) values {
	if !u.mixed {
		return values{"launch_template": []values{{"id": id, "version": version}}}
	}
	specification := []values{{"launch_template_id": id, "version": version}}
	return values{
		"mixed_instances_policy": []values{{"launch_template": []values{{specificationBlock: specification}}}},
	}
}

func (u *unit) groupValues(g *sim.Group, launches cloud.TemplateRef) values {
	v := values{
		"id": g.Name, "name": g.Name, "arn": g.ARN, "min_size": g.Min, "max_size": g.Max,
		"suspended_processes": g.Suspended, "tag": u.tagged,
	}
	if u.refresh {
		v["instance_refresh"] = []values{{"triggers": u.triggers}}
	}
	maps.Copy(v, u.launching(launches.ID, launches.Version))
	return v
}

// wants is the group's setting by the configuration. The provider keeps a version that is left out as it finds it.
func (u *unit) wants(now cloud.TemplateRef) cloud.TemplateRef {
	versions := map[string]string{
		"latest_version": strconv.Itoa(u.template.Versions()), "default_version": strconv.Itoa(u.template.Default),
		"": now.Version,
	}
	return cloud.TemplateRef{ID: u.template.ID, Version: cmp.Or(versions[u.version], u.version)}
}

func resourceChange(kind, name string, before, after, unknown values, actions ...tfjson.Action) *tfjson.ResourceChange {
	if actions == nil {
		actions = tfjson.Actions{tfjson.ActionUpdate}
		if fmt.Sprint(before) == fmt.Sprint(after) {
			actions = tfjson.Actions{tfjson.ActionNoop}
		}
	}
	return &tfjson.ResourceChange{
		Address: kind + "." + name, Mode: tfjson.ManagedResourceMode, Type: kind, Name: name,
		Change: &tfjson.Change{Actions: actions, Before: before, After: after, AfterUnknown: unknown},
	}
}

func (m *model) planTemplate(u *unit) (*tfjson.ResourceChange, func()) {
	before, image := u.templateValues(m.world), cmp.Or(u.image, m.image)
	if before["image_id"] == image {
		return resourceChange(templateKind, u.name, before, before, nil), func() {}
	}
	after, unknown := values{
		"image_id":      image,
		"instance_type": "t3.micro",
	}, values{
		"latest_version":  true,
		"default_version": true,
	}
	if !u.replaced {
		after["id"], after["name"], after["arn"] = before["id"], before["name"], before["arn"]
		return resourceChange(templateKind, u.name, before, after, unknown), func() {
			u.template.AddVersion(image, launchSettings)
			u.template.Default = u.template.Versions()
		}
	}
	unknown["id"], unknown["name"], unknown["arn"] = true, true, true
	c := resourceChange(templateKind, u.name, before, after, unknown, tfjson.ActionCreate, tfjson.ActionDelete)
	return c, func() {
		old := u.template
		u.template = m.world.AddTemplate(fmt.Sprint(u.name, "-", m.world.Now().Unix()))
		u.template.AddVersion(image, launchSettings)
		m.world.DeleteTemplate(old)
	}
}

func (m *model) planGroup(
	ctx context.Context,
	u *unit,
	templateChanges, unrefreshed bool,
) (*tfjson.ResourceChange, func()) {
	g := m.world.Group(u.name)
	now := setting(g)
	if unrefreshed {
		now = u.stated
	} else if read, _ := m.cloud.Groups.Named(ctx, u.name); len(read) > 0 { // which may be stale
		now = read[0].Template
	}
	before, after := u.groupValues(g, now), u.groupValues(g, u.wants(now))
	after["min_size"], after["max_size"], after["suspended_processes"], after["tag"] = 2, 2, []string{}, u.tag
	var id, version any = u.wants(now).ID, u.wants(now).Version
	newID, newVersion := templateChanges && u.replaced, templateChanges && strings.HasSuffix(u.version, "_version")
	if newID {
		id = nil
	}
	if newVersion {
		version = nil
	}
	maps.Copy(after, u.launching(id, version))
	return resourceChange(groupKind, u.name, before, after, u.launching(newID, newVersion)), func() {
		u.stated = u.wants(now)
		triggered := u.stated != now || u.tag != u.tagged && slices.Contains(u.triggers, "tag")
		if u.tagged = u.tag; u.stated != now {
			g.Template, g.Version = m.world.Template(u.stated.ID), u.stated.Version
		}
		if triggered && u.refresh {
			_ = m.world.StartRefresh(g, sim.Refresh{}) // it is counted all the same
		}
	}
}

func (m *model) plan(ctx context.Context, request planRequest, _ func(string)) error {
	if err := m.call("plan"); err != nil {
		return err
	}
	m.wait(3 * time.Second)
	m.next, m.plans[request.file] = nil, nil
	add := func(c *tfjson.ResourceChange, apply func()) {
		if m.edit != nil {
			m.edit(request, c)
		}
		m.next, m.plans[request.file] = append(m.next, c), append(m.plans[request.file], apply)
	}
	targeted := func(kind, name string) bool {
		return len(request.targets) == 0 || slices.Contains(request.targets, kind+"."+name)
	}
	for _, u := range m.units {
		template, apply := m.planTemplate(u)
		if targeted(templateKind, u.name) || targeted(groupKind, u.name) {
			add(template, apply)
		}
		if targeted(groupKind, u.name) {
			add(m.planGroup(ctx, u, !template.Change.Actions.NoOp(), request.unrefreshed))
		}
	}
	if note := m.note; targeted("terraform_data", "note") {
		before, after := values{"id": "note", "input": m.noted}, values{"id": "note", "input": note}
		add(resourceChange("terraform_data", "note", before, after, nil), func() { m.noted = note })
	}
	return context.Cause(ctx)
}

func (m *model) apply(ctx context.Context, file string, _ func(string)) error {
	if m.locked {
		m.locked = false
		return errLocked
	}
	for _, apply := range m.plans[file] {
		if err := m.call("apply"); err != nil {
			return err
		}
		select {
		case <-m.interrupt:
			return errInterrupted
		default:
			apply()
		}
	}
	m.wait(3 * time.Second)
	return m.call("applied")
}

func (m *model) pull(context.Context) ([]byte, error) {
	note := []values{{"attributes": values{"id": "note"}}}
	resources := []values{{"mode": "managed", "type": "terraform_data", "name": "note", "instances": note}}
	for _, u := range m.units {
		for kind, attributes := range map[string]values{
			groupKind: u.groupValues(m.world.Group(u.name), u.stated), templateKind: u.templateValues(m.world),
		} {
			instances := []values{{"attributes": attributes}}
			resources = append(
				resources,
				values{"mode": "managed", "type": kind, "name": u.name, "instances": instances},
			)
		}
	}
	return json.Marshal(values{"version": 4, "serial": 1, "resources": resources})
}

// instances lists a group's, once those that are leaving have gone.
func (m *model) instances(group string) (ids []string) {
	m.wait(30 * time.Second)
	for _, instance := range m.world.Group(group).Instances {
		ids = append(ids, instance.ID)
	}
	return ids
}

// serves checks that a group runs and launches the image, is as its owner has it, and has come to no harm.
func (m *model) serves(group, image string) {
	m.Helper()
	count, g := len(m.instances(group)), m.world.Group(group)
	if slices.ContainsFunc(g.Instances, func(i *sim.Instance) bool { return i.Image != image }) ||
		m.world.Serving(g) != 2 {
		m.Errorf("%s does not have two serving instances of %s, and only those", group, image)
	}
	if got := m.world.LaunchesImage(g); got != image || m.world.Template(g.Template.ID) == nil {
		m.Errorf("%s launches %s from %s, want %s from a template that exists", group, got, g.Template.Name, image)
	}
	if g.Min != 2 || g.Max != 2 || count != 2 || len(g.Suspended) > 0 || g.RefreshesStarted > 0 {
		m.Errorf("%s has the sizes %d:%d, %d instances, %v suspended and %d refreshes", group, g.Min, g.Max, count,
			g.Suspended, g.RefreshesStarted)
	}
	if counts := m.world.Counts(); counts.Failed > 0 || counts.Sent == 0 {
		m.Errorf("%d of %d requests failed", counts.Failed, counts.Sent)
	}
}

// isLive adds that nothing is left to plan, and that the group follows its alias again.
func (m *model) isLive(image string) {
	m.Helper()
	for _, u := range m.units {
		m.serves(u.name, image)
		if g := m.world.Group(u.name); u.version == "" && g.Version != cloud.Default {
			m.Errorf("%s is left on version %s", u.name, g.Version)
		}
	}
	m.onCall = nil
	_ = m.plan(m.Context(), planRequest{}, nil)
	if left := readPlan(&tfjson.Plan{ResourceChanges: m.next}).where((*change).acts); len(left) > 0 {
		m.Errorf("a new plan would %s", listChanges(left))
	}
}
