package sim

import (
	"cmp"
	"encoding/json"
	"strings"
)

// This file has Parameter Store. World.Parameters holds its plain strings, and SetSecret its secure ones.

type parameter struct{ Name, Type, Value string }

// readParameter returns nil for one that does not exist. The id is a name or an ARN.
func (w *World) readParameter(action, id string, decrypt bool) (*parameter, *fault) {
	name := strings.TrimPrefix(id, w.arnOf("ssm", "parameter"))
	failed := w.authorize("ssm:"+action, w.arnOf("ssm", "parameter/"+strings.TrimPrefix(name, "/")), nil)
	if value, found := w.Parameters[name]; found {
		return &parameter{name, "String", value}, failed
	}
	value, found := w.secrets["ssm:"+name]
	if !found {
		return nil, failed
	}
	if !decrypt {
		value = "AQICAHh0ZXh0IHRoYXQgb25seSBLTVMgY2FuIHJlYWQ="
	}
	return &parameter{name, "SecureString", value}, failed
}

func (w *World) getParameter(id string, decrypt bool) ([]byte, *fault) {
	interfered := w.interfere("ssm", "ThrottlingException", "GetParameter", nil)
	found, failed := w.readParameter("GetParameter", id, decrypt)
	if found == nil {
		failed = cmp.Or(failed, refuse("ParameterNotFound", ""))
	}
	reply, _ := json.Marshal(map[string]*parameter{"Parameter": found})
	return reply, cmp.Or(interfered, failed)
}

// getParameters does not fail for a name that does not exist, but lists it.
func (w *World) getParameters(ids []string, decrypt bool) ([]byte, *fault) {
	failed := w.interfere("ssm", "ThrottlingException", "GetParameters", nil)
	if len(ids) < 1 || len(ids) > 10 {
		failed = cmp.Or(failed, refuse("ValidationException", "Names must have 1 to 10 members."))
	}
	var out struct {
		Parameters        []*parameter
		InvalidParameters []string
	}
	for _, id := range ids {
		found, denied := w.readParameter("GetParameters", id, decrypt)
		if failed = cmp.Or(failed, denied); found == nil {
			out.InvalidParameters = append(out.InvalidParameters, id)
		} else {
			out.Parameters = append(out.Parameters, found)
		}
	}
	reply, _ := json.Marshal(out)
	return reply, failed
}

// listParameters gives every parameter without its value if the path is empty.
func (w *World) listParameters(action, path string, recursive bool) ([]byte, *fault) {
	names := sortedKeys(w.Parameters)
	for _, key := range sortedKeys(w.secrets) {
		if name, isParameter := strings.CutPrefix(key, "ssm:"); isParameter {
			names = append(names, name)
		}
	}
	listed := []*parameter{}
	for _, name := range names {
		found, failed := w.readParameter(action, name, false)
		if failed != nil {
			return nil, failed
		}
		below, isBelow := strings.CutPrefix(name, strings.TrimSuffix(path, "/")+"/")
		if path == "" {
			listed = append(listed, &parameter{Name: name, Type: found.Type})
		} else if isBelow && (recursive || !strings.Contains(below, "/")) {
			listed = append(listed, found)
		}
	}
	reply, _ := json.Marshal(map[string][]*parameter{"Parameters": listed})
	return reply, nil
}

func (w *World) putParameter(p parameter, overwrite bool) *fault {
	old, failed := w.readParameter("PutParameter", p.Name, false)
	switch {
	case failed != nil:
		return failed
	case old != nil && !overwrite:
		return refuse("ParameterAlreadyExists", "The parameter already exists. To replace it, set Overwrite.")
	case old == nil && p.Type == "":
		return refuse("ValidationException", "A parameter type is required when you create a parameter.")
	case cmp.Or(p.Type, cmp.Or(old, &p).Type) == "SecureString":
		delete(w.Parameters, p.Name)
		w.SetSecret("ssm:"+p.Name, p.Value)
	default:
		delete(w.secrets, "ssm:"+p.Name)
		w.Parameters[p.Name] = p.Value
	}
	return nil
}
