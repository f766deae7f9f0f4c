package sim

import "net/http"

// The one topic is named releases.
var topicActions = map[string]queryAction{
	"Publish": func(w *World, in *node) ([]*node, *fault) {
		switch {
		case in.str("TopicArn") != arnOf("sns", "releases"):
			return nil, &fault{http.StatusNotFound, "NotFound", "Topic does not exist"}
		case len(in.str("Subject")) >= 100:
			return nil, refuse("InvalidParameter", "Invalid parameter: Subject")
		}
		w.Published = append(w.Published, in.str("Subject"))
		return nil, nil
	},
}
