package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

type expectations struct {
	Exit               expectExit               `cmd:""`
	SecondExit         expectSecondExit         `cmd:""`
	Output             expectOutput             `cmd:""`
	Groups             expectGroups             `cmd:""`
	Group              expectGroup              `cmd:""`
	Instances          expectInstances          `cmd:""`
	Kept               expectKept               `cmd:""`
	Usage              expectUsage              `cmd:""`
	Templates          expectTemplates          `cmd:""`
	Alarms             expectAlarms             `cmd:""`
	Rule               expectRule               `cmd:""`
	TargetGroups       expectTargetGroups       `cmd:""`
	Told               expectTold               `cmd:""`
	FailedRequests     expectFailed             `cmd:""`
	RefusedRetirements expectRefusedRetirements `cmd:""`
	Calls              expectCalls              `cmd:""`
	Took               expectTook               `cmd:""`
	Stack              expectStack              `cmd:""`
	Ran                expectRan                `cmd:""`
	Hooks              expectHooks              `cmd:""`
}

// expectation marks the lines that hold only when the scenario runs undisturbed.
type expectation interface {
	verb
	expects()
}

type expecting struct{}

func (expecting) expects() {}

func compare[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v", got)
	}
	return nil
}

type expectExit struct {
	expecting
	Code int `arg:""`
	// Or holds the other exits that a Fault can lead to, by changing when things happen.
	Or []int
}

func (v *expectExit) act(s *stage) error {
	if s.last.exit != v.Code {
		return fmt.Errorf("got %d: %s", s.last.exit, s.last.lastWords())
	}
	return nil
}

// allows says which exits a disturbed run may have.
func (v *expectExit) allows(exit int) bool { return exit == v.Code || slices.Contains(v.Or, exit) }

type expectSecondExit struct {
	expecting
	Code int `arg:""`
}

func (v *expectSecondExit) act(s *stage) error {
	if s.second == nil {
		return fmt.Errorf("no second cutover ran")
	}
	return compare(s.second.exit, v.Code)
}

type expectOutput struct {
	expecting
	Text string `arg:""`
	Not  bool
}

func (v *expectOutput) act(s *stage) error {
	if strings.Contains(strings.Join(s.last.output, "\n"), v.Text) == v.Not {
		return fmt.Errorf("it ended with: %s", s.last.lastWords())
	}
	return nil
}

type expectGroups struct {
	expecting
	Names []string `arg:"" optional:""`
}

func (v *expectGroups) act(s *stage) error {
	var names []string
	for _, g := range s.world.Groups {
		names = append(names, g.Name)
	}
	return sameNames(names, v.Names)
}

type expectGroup struct {
	expecting
	onGroup
	Image    string
	Version  string
	Capacity string
	Healthy  *int
	Subnets  string
	Types    string `help:"Of its mixed instances policy, or none."`
	// Launches is an image, and says nothing of the instances, as Image does.
	Launches     string
	Template     string
	TemplateTags map[string]string `help:"Some of the tags of its launch template."`
	RootDisk     string            `help:"The GiB that its launch template gives the root device, or none."`
	Suspended    string            `help:"The processes, in alphabetical order, or none."`
	WarmPool     string            `help:"The number of its instances, or none."`
	Refresh      string            `help:"The status of its latest instance refresh, or none."`
}

func (v *expectGroup) act(s *stage) error {
	var wrong []string
	check := func(name, got, want string) {
		if want != "" && got != want {
			wrong = append(wrong, name+" is "+got)
		}
	}
	err := v.do(s, func(g *sim.Group) {
		check("the image to launch", s.world.LaunchesImage(g), v.Image)
		for _, instance := range g.Instances {
			check("the image of "+instance.ID, instance.Image, v.Image)
		}
		check("the image to launch", s.world.LaunchesImage(g), v.Launches)
		check("the template", g.Template.Name, v.Template)
		for key, value := range v.TemplateTags {
			check("the template's tag "+key, cmp.Or(g.Template.Tags[key], "none"), value)
		}
		check("the root disk", cmp.Or(s.world.RootDiskSize(g), "none"), v.RootDisk)
		suspended := strings.Join(slices.Sorted(slices.Values(g.Suspended)), ",")
		check("what is suspended", cmp.Or(suspended, "none"), v.Suspended)
		check("the warm pool", poolSize(g), v.WarmPool)
		check("the instance refresh", cmp.Or(g.RefreshStatus(), "none"), v.Refresh)
		check("the version", g.Version, v.Version)
		check("the capacity", fmt.Sprintf("%d:%d:%d", g.Min, g.Desired, g.Max), v.Capacity)
		subnets, types := g.Placement()
		check("the subnets", strings.Join(subnets, ","), v.Subnets)
		check("the types", cmp.Or(strings.Join(types, ","), "none"), v.Types)
		if v.Healthy != nil {
			check("the healthy capacity", fmt.Sprint(g.Healthy(g.TargetGroups())), fmt.Sprint(*v.Healthy))
		}
	})
	if len(wrong) > 0 {
		return fmt.Errorf("%s", strings.Join(wrong, ", "))
	}
	return err
}

func poolSize(g *sim.Group) string {
	if !g.HasWarmPool() {
		return "none"
	}
	return fmt.Sprint(len(g.Pool))
}

// expectInstances counts those of a group's instances that match every flag.
type expectInstances struct {
	expecting
	onGroup
	Count int `arg:""`
	ofImage
	Version   int
	State     string
	Zone      string `help:"Its letter."`
	Protected bool
	Pooled    bool `help:"Count in the warm pool."`
	Type      string
	Tag       map[string]string `help:"Some of its tags. The value none stands for no such tag."`
}

func (v *expectInstances) act(s *stage) error {
	return v.try(s, func(g *sim.Group) error {
		instances := g.Instances
		if v.Pooled {
			instances = g.Pool
		}
		return compare(len(slices.DeleteFunc(v.among(instances), v.differs)), v.Count)
	})
}

func (v *expectInstances) differs(i *sim.Instance) bool {
	for key, value := range v.Tag {
		if cmp.Or(i.AllTags()[key], "none") != value {
			return true
		}
	}
	_, version := i.Source()
	return cmp.Or(v.Version, version) != version ||
		cmp.Or(v.Type, i.Type()) != i.Type() ||
		cmp.Or(v.State, i.Lifecycle) != i.Lifecycle ||
		!strings.HasSuffix(i.Zone(), v.Zone) ||
		v.Protected && !i.Protected
}

type expectTemplates struct {
	expecting
	Count    int `arg:""`
	Versions int `required:"" help:"In all of them together."`
}

func (v *expectTemplates) act(s *stage) error {
	versions := 0
	for _, template := range s.world.Templates {
		versions += template.Versions()
	}
	return compare([2]int{len(s.world.Templates), versions}, [2]int{v.Count, v.Versions})
}

// expectAlarms leaves out those of target tracking.
type expectAlarms struct {
	expecting
	Names []string `arg:"" optional:""`
}

func (v *expectAlarms) act(s *stage) error {
	var names []string
	for _, alarm := range s.world.Alarms {
		if !strings.HasPrefix(alarm.Name, "TargetTracking-") {
			names = append(names, alarm.Name)
		}
	}
	return sameNames(names, v.Names)
}

func sameNames(got, want []string) error {
	return compare(fmt.Sprint(slices.Sorted(slices.Values(got))), fmt.Sprint(slices.Sorted(slices.Values(want))))
}

type expectFailed struct {
	expecting
	AtMost int `arg:""`
}

func (v *expectFailed) act(s *stage) error {
	if requests := s.world.Requests; requests.Failed() > v.AtMost || requests.Sent == 0 {
		return fmt.Errorf("got %+v", requests)
	}
	return nil
}

// expectCalls counts the last command's calls of an action, or all its writes.
type expectCalls struct {
	expecting
	Action string `arg:""`
	Count  int    `arg:""`
}

func (v *expectCalls) act(s *stage) error {
	count := 0
	for _, call := range s.last.calls {
		if call.Action == v.Action || v.Action == "writes" && call.Writes() {
			count++
		}
	}
	return compare(count, v.Count)
}

type expectTook struct {
	expecting
	// Until, if set, ends the time at the command's first call of that action.
	Until string
	Under time.Duration
	Over  time.Duration
}

func (v *expectTook) act(s *stage) error {
	ended := s.last.ended
	if i := slices.IndexFunc(s.last.calls, func(call TimedCall) bool { return call.Action == v.Until }); i >= 0 {
		ended = s.last.calls[i].At
	}
	if took := ended.Sub(s.last.began); took <= v.Over && v.Over > 0 || took >= v.Under && v.Under > 0 {
		return fmt.Errorf("it took %s", took)
	}
	return nil
}
