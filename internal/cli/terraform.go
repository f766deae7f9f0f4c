package cli

import (
	"cmp"
	"context"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/terraform"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

type terraformCommands struct {
	Terraform struct {
		Apply  terraformApplyCommand  `cmd:"" help:"Apply a configuration that has its own groups, and guard each that is updated or replaced."`
		Repair terraformRepairCommand `cmd:"" help:"Take back what failed applies have left, in AWS and in the state."`
	} `cmd:"" help:"Run Terraform or OpenTofu safely on groups that it keeps."`
}

type configuration struct {
	Var         []string      `sep:"none" placeholder:"NAME=VALUE" help:"Set a variable. Can be repeated."`
	VarFile     []string      `sep:"none" placeholder:"FILE" help:"Read variables from a file. Can be repeated."`
	Chdir       string        `default:"." placeholder:"DIR" help:"The configuration's directory, which has had its init. Files are named from there."`
	Workspace   string        `placeholder:"NAME" help:"The workspace. Default: TF_WORKSPACE, or the selected one."`
	Program     string        `placeholder:"NAME|PATH" help:"terraform or tofu. Default: the one that wrote the lock file, or that is installed."`
	LockTimeout time.Duration `default:"30s" help:"How long to wait for the state's lock."`
}

type terraformApplyCommand struct {
	Plan string `arg:"" optional:"" help:"A file from plan -out. Default: make a plan now."`
	configuration
	Target       []string              `sep:"none" placeholder:"ADDRESS" help:"Plan only for this resource or module. Can be repeated."`
	Replace      []string              `sep:"none" placeholder:"ADDRESS" help:"Replace this resource. Can be repeated."`
	Patience     command.HealthTimeout `name:"health-timeout" default:"5m" placeholder:"5m|auto" help:"How long new instances have to become healthy, in a release, a new group or an instance refresh. Only a release goes by auto; the others then get 5m."`
	Releases     bool                  `name:"in-place" help:"Apply the launch templates first, release each group that stays in place, and then apply the rest."`
	releaseFlags `group:"With --in-place:"`
}

func (terraformApplyCommand) Help() string {
	return `It shows the plan, warns of whatever would take down a group that serves, and asks once.

With --in-place, a group that Terraform would update gets its new instances from cutover, behind the gates. If they fail, the old instances go on serving, and it exits 3. After a kill, run it again. Without the flag, it follows any instance refresh that Terraform starts, and fails if that does.

If Terraform replaces a group and that fails, it deletes the new group and its launch template, makes the old ones current in the state again, and exits 3. A Ctrl-C or a SIGTERM rolls back too.

Examples:
  cutover terraform apply --in-place --var ami=ami-0123456789abcdef0
  cutover terraform apply --in-place --canary 1 --surge 25% --bake 5m --alarm web-5xx
  cutover terraform apply --var ami=ami-0123456789abcdef0
  cutover terraform apply --program tofu --chdir infra release.tfplan --yes`
}

func (c *terraformApplyCommand) run(s *session) error {
	if c.Plan != "" && len(c.Target)+len(c.Replace) > 0 {
		return orchestrator.Refuse("a saved plan is applied as it is: leave out --target and --replace")
	}
	return c.attend(s, func(ctx context.Context, options terraform.Options) error {
		options.Targets, options.Replace = c.Target, c.Replace
		if !c.Releases {
			return terraform.Apply(ctx, options, c.Plan, c.Patience.Limit)
		}
		how, err := c.releasing(s, options)
		if err != nil {
			return err
		}
		return terraform.ApplyInPlace(ctx, options, c.Plan, c.Patience.Limit, how)
	})
}

type terraformRepairCommand struct {
	configuration
	Orphan []string `sep:"none" placeholder:"GROUP" help:"Also delete this group, which a killed apply made and which never reached the state. Can be repeated."`
}

func (terraformRepairCommand) Help() string {
	return `It shows what it will do, asks, and saves a backup of the state first. The variables are needed only for its last step, which checks a new plan.

Examples:
  cutover terraform repair --var ami=ami-0123456789abcdef0
  cutover terraform repair --orphan web-20300107090000`
}

func (c *terraformRepairCommand) run(s *session) error {
	return c.attend(s, func(ctx context.Context, options terraform.Options) error {
		return terraform.Repair(ctx, options, c.Orphan)
	})
}

func (c configuration) attend(s *session, do func(context.Context, terraform.Options) error) error {
	for _, assignment := range c.Var {
		if name, _, has := strings.Cut(assignment, "="); !has || name == "" {
			return orchestrator.Refuse("a --var is not NAME=VALUE: give one like --var ami=ami-0123456789abcdef0")
		}
	}
	if c.LockTimeout < 0 {
		return orchestrator.Refuse("--lock-timeout is %s: give 0s or more", c.LockTimeout)
	}
	c.Workspace = cmp.Or(c.Workspace, os.Getenv("TF_WORKSPACE"))
	s.neverWait()
	// Terraform's own lines would tear a live view.
	if s.view = display.NewLines(s.stdout); s.JSON {
		s.view = display.NewJSON(s.stdout)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	if s.Account != "" { // a plan without groups would never connect
		if _, err := s.in(s.regions()[0]).connect(ctx); err != nil {
			return err
		}
	}
	// A repair does not read the file, so it is given what that has set, but for a list of regions.
	repair := &session{Globals: s.Globals}
	if s.inSeveralRegions() {
		repair.Region = ""
	}
	// No record would let another process finish, so a CI service's SIGTERM rolls back too.
	interrupt := s.attend(ctx, stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return do(ctx, terraform.Options{
		Settings: terraform.Settings{
			Program:     c.Program,
			Dir:         c.Chdir,
			Workspace:   c.Workspace,
			Vars:        c.Var,
			VarFiles:    c.VarFile,
			LockTimeout: c.LockTimeout,
		},
		RepairCommand: c.repairCommand() + repair.globalFlags(),
		Table:         s.Table,
		Actor:         s.actor(),
		Unasked:       s.Yes,
		Clock:         orchestrator.SystemClock(),
		Interrupt:     interrupt,
		Confirm:       func(ctx context.Context, question string) error { return s.confirm(ctx, interrupt, question) },
		Connect: func(ctx context.Context, region string) (aws.Config, error) {
			there := s.Globals
			if there.Region != "" && there.Region != region && !s.flags.fromFile("region") {
				return aws.Config{}, orchestrator.Refuse(
					"the configuration has resources in %s, and --region says %s: leave the flag out", region,
					there.Region)
			}
			there.Region = region
			return there.connect(ctx)
		},
		OnEvent: func(event cutover.Event) {
			if event.Type == terraform.EventOutput && !s.JSON {
				display.Println(s.stdout, "%s", strings.ReplaceAll(event.Message, "\t", "    "))
				return
			}
			if event = s.withGlobalsIn(event); event.Type == orchestrator.EventFinished {
				s.finished = event
			}
			s.view.Event(event)
		},
	})
}

// repairCommand leaves out --var, which may hold secrets.
func (c configuration) repairCommand() string {
	line := "cutover terraform repair"
	for _, flag := range [][2]string{{"chdir", c.Chdir}, {"workspace", c.Workspace}, {"program", c.Program}} {
		if flag[1] != "" && flag[1] != "." {
			line += " --" + flag[0] + " " + shell.Quote(flag[1])
		}
	}
	for _, file := range c.VarFile {
		line += " --var-file " + shell.Quote(file)
	}
	return line
}
