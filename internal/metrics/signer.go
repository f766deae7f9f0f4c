package metrics

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/cutover/cutover/metric"
)

// signer signs with SigV4. Like the SDK, it leaves a request unsigned if it has anonymous credentials.
type signer struct{ credentials aws.CredentialsProvider }

// sign returns what it has put into the request that no message may show.
func (s signer) sign(request *http.Request, body []byte, service, region string) (hidden []string, err error) {
	if s.credentials == nil || aws.IsCredentialsProvider(s.credentials, aws.AnonymousCredentials{}) {
		return nil, nil
	}
	ctx, hash := request.Context(), sha256.Sum256(body)
	keys, err := s.credentials.Retrieve(ctx)
	if err == nil {
		err = v4.NewSigner().SignHTTP(ctx, keys, request, hex.EncodeToString(hash[:]), service, region, time.Now())
	}
	if err != nil {
		return nil, server{name: "the query"}.fail(metric.ErrUnavailable, "could not be signed", err.Error())
	}
	signature := request.Header.Get("Authorization")
	return []string{keys.SessionToken, signature[len(signature)-2*sha256.Size:]}, nil
}
