package sim

// Type is its instance type.
func (i *Instance) Type() string { return i.instanceType }

// AllTags has those of its launch template, its group and its own.
func (i *Instance) AllTags() map[string]string { return tagsOf(i) }

// instanceTagsOf is what a template's data gives an instance.
func instanceTagsOf(data *node) map[string]string {
	tags := map[string]string{}
	for _, specification := range data.get("TagSpecification").items() {
		for _, tag := range specification.get("Tag").items() {
			if specification.str("ResourceType") == "instance" {
				tags[tag.str("Key")] = tag.str("Value")
			}
		}
	}
	return tags
}
