package sim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Listing is what DescribeImages says of an image beside its state.
type Listing struct {
	Name string
	// Owner is an account's id, and Account if it is empty. OwnerAlias is amazon or aws-marketplace.
	Owner, OwnerAlias string
	// Tags are those that this account can see, which never include another account's.
	Tags map[string]string
	// Created and Deprecated may be zero.
	Created, Deprecated time.Time
}

const imageDisabled = "disabled"

const imageTime = "2006-01-02T15:04:05.000Z"

func (l Listing) owner() string { return cmp.Or(l.Owner, Account) }

func (l Listing) ownedBy(owner string) bool {
	return owner == l.owner() || owner == l.OwnerAlias || owner == "self" && l.owner() == Account
}

var imageOwner = regexp.MustCompile(`^([0-9]{12}|self|amazon|aws-marketplace|aws-backup-vault)$`)

// describeImages lists them by id, which says nothing of their age.
func describeImages(w *World, in *node) ([]*node, *fault) {
	ids, owners := in.strs("ImageId"), in.strs("Owner")
	if failed := w.checkImageQuery(in); failed != nil {
		return nil, failed
	}
	var found []*node
	for _, id := range orAll(ids, sortedKeys(w.Images)...) {
		image := w.launchable(id)
		if image == nil || w.hides(image, in) || len(owners) > 0 && !slices.ContainsFunc(owners, image.ownedBy) {
			continue
		}
		fails := func(filter *node) bool { return !image.passes(id, filter) }
		if !slices.ContainsFunc(in.get("Filter").items(), fails) {
			found = append(found, describeImage(id, image))
		}
	}
	if in.get("MaxResults") == nil {
		return []*node{branch("imagesSet", found...)}, nil
	}
	found, next, failed := w.page(found, in, "MaxResults", 1000, 1000)
	return []*node{branch("imagesSet", found...), when(next != nil, leaf("nextToken", next.str()))}, failed
}

func (w *World) checkImageQuery(in *node) *fault {
	for _, id := range in.strs("ImageId") {
		if w.launchable(id) == nil {
			return refuse("InvalidAMIID.NotFound", "The image id '%s' does not exist", id)
		}
	}
	for _, owner := range in.strs("Owner") {
		if !imageOwner.MatchString(owner) {
			return refuse("InvalidUserID.Malformed", "Invalid user id: %q", owner)
		}
	}
	for _, filter := range in.get("Filter").items() {
		if _, known := new(Image).valuesOf("", filter.str("Name")); !known {
			return refuse("InvalidParameterValue", "The filter '%s' is invalid", filter.str("Name"))
		}
	}
	if in.get("ImageId") != nil && in.get("MaxResults") != nil {
		return refuse(
			"InvalidParameterCombination",
			"The parameter imagesSet cannot be used with the parameter maxResults",
		)
	}
	return nil
}

// hides is for a disabled image, and for a deprecated one of another account that is not asked for by its id.
func (w *World) hides(image *Image, in *node) bool {
	deprecated := !image.Deprecated.IsZero() && !image.Deprecated.After(w.now)
	showsDeprecated := in.str("IncludeDeprecated") == "true" || in.get("ImageId") != nil || image.owner() == Account
	return deprecated && !showsDeprecated || image.State == imageDisabled && in.str("IncludeDisabled") != "true"
}

func (i *Image) passes(id string, filter *node) bool {
	values, _ := i.valuesOf(id, filter.str("Name"))
	return slices.ContainsFunc(values, anyOf(filter.strs("Value")))
}

// valuesOf returns what a filter of that name is compared with.
func (i *Image) valuesOf(id, filter string) (values []string, known bool) {
	if key, byTag := strings.CutPrefix(filter, "tag:"); byTag {
		if value, has := i.Tags[key]; has {
			values = []string{value}
		}
		return values, true
	}
	values, known = map[string][]string{
		"image-id": {id}, "name": {i.Name}, "state": {i.State}, "architecture": {i.Architecture},
		"owner-id": {i.owner()}, "owner-alias": {i.OwnerAlias}, "tag-key": sortedKeys(i.Tags),
		"creation-date": {i.Created.UTC().Format(imageTime)}, "root-device-name": {i.rootDevice()},
		"image-type": {"machine"}, "root-device-type": {"ebs"}, "virtualization-type": {"hvm"},
		"is-public": {strconv.FormatBool(i.owner() != Account)},
	}[filter]
	return values, known
}

// wildcards reads a filter's value as EC2 does: * is any text, ? is one character or none, and \ escapes.
func wildcards(pattern string) *regexp.Regexp {
	var expression strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '*':
			expression.WriteString(".*")
		case !escaped && r == '?':
			expression.WriteString(".?")
		default:
			expression.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	return regexp.MustCompile("(?s)^" + expression.String() + "$")
}

func describeImage(id string, i *Image) *node {
	date := func(name string, t time.Time) *node { return when(!t.IsZero(), leaf(name, t.UTC().Format(imageTime))) }
	return member(
		leaf("imageId", id), leaf("imageState", i.State), leaf("architecture", i.Architecture),
		leaf("rootDeviceName", i.rootDevice()), leaf("imageType", "machine"),
		when(i.Name != "", leaf("name", i.Name)),
		leaf("imageOwnerId", i.owner()), when(i.OwnerAlias != "", leaf("imageOwnerAlias", i.OwnerAlias)),
		leaf("isPublic", i.owner() != Account),
		date("creationDate", i.Created), date("deprecationTime", i.Deprecated),
		when(len(i.Tags) > 0, list("tagSet", sortedKeys(i.Tags), func(key string) *node {
			return member(leaf("key", key), leaf("value", i.Tags[key]))
		})),
	)
}
