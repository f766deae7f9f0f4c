package sim

import "cmp"

// Stack is a CloudFormation stack. Only its status is simulated.
type Stack struct {
	Name, ID, Status string
	// Root is set for a nested stack.
	Root *Stack
}

// Stack returns the one of that name, and adds it if need be.
func (w *World) Stack(name string) *Stack {
	if w.Stacks[name] == nil {
		id := w.arnOf("cloudformation", "stack/"+name+"/"+w.newID(""))
		w.Stacks[name] = &Stack{Name: name, ID: id, Status: "CREATE_COMPLETE"}
	}
	return w.Stacks[name]
}

// Adopt gives the group the tags of a stack's resource.
func (s *Stack) Adopt(g *Group) {
	for key, value := range map[string]string{"stack-id": s.ID, "stack-name": s.Name, "logical-id": "Group"} {
		g.Tags["aws:cloudformation:"+key] = Tag{Value: value, Propagate: true}
	}
}

var stackActions = map[string]queryAction{
	"DescribeStacks": func(w *World, in *node) ([]*node, *fault) {
		asked, found := in.str("StackName"), branch("Stacks")
		for _, name := range sortedKeys(w.Stacks) {
			if s := w.Stacks[name]; asked == "" || asked == s.Name || asked == s.ID {
				root := when(s.Root != nil, leaf("RootId", cmp.Or(s.Root, s).ID))
				found.children = append(found.children,
					member(leaf("StackName", s.Name), leaf("StackId", s.ID), leaf("StackStatus", s.Status), root))
			}
		}
		if asked != "" && len(found.children) == 0 {
			return nil, invalid("Stack with id %s does not exist", asked)
		}
		return []*node{found}, nil
	},
}
