package ami

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// Finder resolves selectors in one account and region.
type Finder struct {
	Cloud cloud.Cloud
	Now   time.Time
	// Types are the instance types that are to run the AMI. With none, it gets the architecture of the AMI Like.
	Types []string
	Like  string
}

// Resolve returns spec with an id in the place of a selector, and warnings of the AMIs that were passed over.
func (f Finder) Resolve(ctx context.Context, spec orchestrator.Spec) (orchestrator.Spec, []string, error) {
	selector, selects := orchestrator.ParseAMISelector(spec.AMI)
	if !selects {
		return spec, nil, nil
	}
	if f.Cloud.Images == nil {
		return spec, nil, orchestrator.Refuse("this program's cloud.Cloud lacks Images, which --ami %s needs", spec.AMI)
	}
	var found choice
	var err error
	if selector.Parameter != "" {
		found.image, err = f.fromParameter(ctx, selector.Parameter)
	} else {
		found, err = f.newest(ctx, spec, selector)
	}
	if err != nil {
		return spec, nil, err
	}
	image := found.image
	spec.AMIChoice = &orchestrator.AMIChoice{
		Selector: spec.AMI, Name: image.Name, Created: image.Created, Matches: found.among,
	}
	spec.AMI = image.ID
	return spec, found.warnings(spec.AMIChoice.Selector), nil
}

// fromParameter never shows a value that is no AMI's id, since that may be a secret.
func (f Finder) fromParameter(ctx context.Context, name string) (none cloud.Image, _ error) {
	parameter, err := f.Cloud.Images.Parameter(ctx, name)
	id := strings.TrimSpace(parameter.Value)
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		return none, orchestrator.Refuse("--ami names the parameter %s, which does not exist in %s: check the name, "+
			"and that each region has the parameter", name, f.where(ctx))
	case errors.Is(err, cloud.ErrDenied):
		return none, orchestrator.Refuse("%w. `cutover iam --parameters %s` prints a policy that allows it", err, name)
	case err != nil:
		return none, err
	case parameter.Secure:
		return none, orchestrator.Refuse(
			"--ami names the parameter %s, which is a SecureString: put the AMI's ID in one of type String", name)
	case !orchestrator.IsAMIID(id):
		return none, orchestrator.Refuse("--ami names the parameter %s, whose value is not an AMI ID: "+
			"name one that holds only an ID, like ami-0123456789abcdef0", name)
	}
	image, err := f.Cloud.Templates.Image(ctx, id)
	if errors.Is(err, cloud.ErrNotFound) || errors.Is(err, cloud.ErrRejected) {
		return none, orchestrator.Refuse("the parameter %s holds %s, which %s cannot launch: "+
			"give the parameter an AMI of that region", name, id, f.where(ctx))
	}
	return image, err
}

func (f Finder) newest(ctx context.Context, spec orchestrator.Spec, selector orchestrator.AMISelector) (choice, error) {
	query := cloud.ImageQuery{Filter: "name", Value: selector.Name, Owners: ownersOf(spec)}
	if selector.TagKey != "" {
		query.Filter, query.Value = "tag:"+selector.TagKey, selector.TagValue
	}
	matches, err := f.Cloud.Images.Search(ctx, query)
	if err != nil {
		return choice{}, err
	}
	architectures, err := f.architectures(ctx, matches)
	if err != nil {
		return choice{}, err
	}
	found := choose(matches, architectures, f.Now)
	if found.among == 0 {
		return found, noMatch(spec, selector, f.where(ctx), found.passedOver)
	}
	return found, nil
}

func ownersOf(spec orchestrator.Spec) []string {
	if len(spec.AMIOwners) == 0 {
		return []string{"self"}
	}
	return spec.AMIOwners
}

// architectures lists those of the matches that green can run. It is nil if that makes no difference, or is not known.
func (f Finder) architectures(ctx context.Context, matches []cloud.Image) ([]string, error) {
	if !slices.ContainsFunc(matches, func(i cloud.Image) bool { return i.Architecture != matches[0].Architecture }) {
		return nil, nil
	}
	var runs []string
	var err error
	if len(f.Types) > 0 {
		var types map[string]cloud.InstanceType
		types, err = f.Cloud.Inventory.InstanceTypes(ctx, f.Types[:1]) // preflight holds the others to the same
		runs = types[f.Types[0]].Architectures
	} else if f.Like != "" {
		var like cloud.Image
		like, err = f.Cloud.Templates.Image(ctx, f.Like)
		runs = []string{like.Architecture}
	}
	if errors.Is(err, cloud.ErrNotFound) || errors.Is(err, cloud.ErrRejected) {
		return nil, nil // preflight says what is wrong
	}
	return runs, err
}

func (f Finder) where(ctx context.Context) string {
	account, region, err := f.Cloud.Inventory.Caller(ctx)
	if err != nil {
		return region
	}
	return "account " + account + " in " + region
}
