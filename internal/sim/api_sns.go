package sim

import (
	"cmp"
	"net/http"
	"strings"
)

// Every region and account has three topics. The one that is encrypted has a key of the user's.
const (
	plainTopic     = "releases"
	fifoTopic      = "releases.fifo"
	encryptedTopic = "encrypted"
)

var topicActions = map[string]queryAction{"Publish": publish}

func publish(w *World, in *node) ([]*node, *fault) {
	topic := in.str("TopicArn")
	switch topic[strings.LastIndex(topic, ":")+1:] {
	case plainTopic:
		if in.str("MessageDeduplicationId") != "" {
			return nil, refuse("InvalidParameter", "Invalid parameter: MessageDeduplicationId is only for FIFO topics")
		}
	case fifoTopic:
		for _, field := range []string{"MessageGroupId", "MessageDeduplicationId"} {
			if length := len(in.str(field)); length == 0 || length > 128 {
				return nil, refuse("InvalidParameter", "Invalid parameter: a FIFO topic needs a %s", field)
			}
		}
	case encryptedTopic:
		key, context := w.arnOf("kms", "key/topics"), map[string]string{"kms:EncryptionContext:aws:sns:topicArn": topic}
		if failed := cmp.Or(w.authorize("kms:GenerateDataKey", key, context),
			w.authorize("kms:Decrypt", key, context)); failed != nil {
			return nil, refuse("KMSAccessDenied", "%s", failed.message)
		}
	default:
		return nil, &fault{http.StatusNotFound, "NotFound", "Topic does not exist"}
	}
	if len(in.str("Subject")) >= 100 {
		return nil, refuse("InvalidParameter", "Invalid parameter: Subject")
	}
	w.Published = append(w.Published, in.str("Subject"))
	return nil, nil
}
