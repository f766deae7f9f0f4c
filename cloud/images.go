package cloud

import "context"

// Images finds AMIs by something other than their id.
type Images interface {
	// Search returns every match, in no order and whatever its state.
	Search(ctx context.Context, query ImageQuery) ([]Image, error)
	// Parameter reads a Systems Manager parameter, and never decrypts one.
	Parameter(ctx context.Context, name string) (Parameter, error)
}

// ImageQuery is one of EC2's filters, such as name or tag:KEY. Its Value may have wildcards.
type ImageQuery struct {
	Filter, Value string
	// Owners holds account ids, self or amazon. It may not be empty, since anyone can publish an AMI.
	Owners []string
}

// Parameter is a Systems Manager parameter. A Secure one has no Value.
type Parameter struct {
	Value  string
	Secure bool
}

// ImageAvailable is the state of an image that can be launched.
const ImageAvailable = "available"
