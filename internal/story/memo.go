package story

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Memo lets runs share the SDK's decoding of replies that are the same to the
// byte. A crash sweep meets the same few thousands of times, and decoding
// them is a third of its work. Every call still reaches the simulator.
type Memo struct{ decoded sync.Map }

type memoKey struct{}

// memoLookup passes what the inner middleware found to the outer one.
type memoLookup struct {
	reply  string
	result any
}

func (m *Memo) install(stack *middleware.Stack) error {
	action := stack.ID()
	if action != "DescribeAutoScalingGroups" && action != "DescribeTargetHealth" {
		return nil
	}
	inner := middleware.DeserializeMiddlewareFunc("MemoLookUp", func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		if response, ok := out.RawResponse.(*smithyhttp.Response); err == nil && ok && response.StatusCode == http.StatusOK {
			body, _ := io.ReadAll(response.Body) // it is in memory
			lookup := ctx.Value(memoKey{}).(*memoLookup)
			lookup.reply = string(body)
			if lookup.result, _ = m.decoded.Load(lookup.reply); lookup.result != nil {
				body = []byte("<" + action + "Response><" + action + "Result/></" + action + "Response>")
			}
			response.Body = io.NopCloser(bytes.NewReader(body))
		}
		return out, metadata, err
	})
	outer := middleware.DeserializeMiddlewareFunc("MemoKeep", func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		var lookup memoLookup
		out, metadata, err := next.HandleDeserialize(context.WithValue(ctx, memoKey{}, &lookup), in)
		if lookup.result != nil {
			out.Result = lookup.result
		} else if err == nil {
			m.decoded.Store(lookup.reply, out.Result)
		}
		return out, metadata, err
	})
	if err := stack.Deserialize.Add(inner, middleware.After); err != nil {
		return err
	}
	return stack.Deserialize.Add(outer, middleware.Before)
}
