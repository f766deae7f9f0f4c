package observe

import (
	"context"
	"errors"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/state"
)

// OwnCopies returns the launch templates that cutover has made for a service, with their settings.
func (account Account) OwnCopies(ctx context.Context, service string) ([]cloud.Template, error) {
	ids, err := account.OwnTemplates(ctx, service, nil)
	var copies []cloud.Template
	for _, id := range ids {
		template, err := account.Cloud.Templates.Template(ctx, id, cloud.Default)
		if err == nil {
			copies = append(copies, template)
		} else if !errors.Is(err, cloud.ErrNotFound) {
			return nil, err
		}
	}
	return copies, err
}

// StandIn picks the copy that has what an instance was launched from, which its owner may have deleted.
// AWS may then name no template for the instance, and only a spare with its AMI can be the one.
func StandIn(copies []cloud.Template, launchedFrom cloud.TemplateRef, image string) (cloud.Template, bool) {
	for _, c := range copies {
		sameOrigin := c.Tags[tags.Source] == launchedFrom.String() || launchedFrom.ID == "" && state.IsSpare(c)
		if sameOrigin && c.Image == image && c.Tags[tags.Changed] == "" {
			return c, true
		}
	}
	return cloud.Template{}, false
}
