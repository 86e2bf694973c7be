package s3store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// reasons stands in for the server's own messages, which may quote a credential.
var reasons = map[string]string{
	"AccessDenied":                 "access is denied",
	"AuthorizationHeaderMalformed": "the bucket is in another region; set AWS_REGION",
	"ExpiredToken":                 "the credentials have expired",
	"InvalidAccessKeyId":           "the access key is unknown",
	"InvalidObjectState":           "the object is archived, and must be restored first",
	"KeyTooLongError":              "the name is too long",
	"NoSuchBucket":                 "the bucket does not exist",
	"PermanentRedirect":            "the bucket is in another region; set AWS_REGION",
	"RequestTimeTooSkewed":         "this machine's clock is too far from the server's",
	"SignatureDoesNotMatch":        "the secret key is wrong",
}

// passing holds the codes that are worth another try whatever their status, which
// may even be 200 when an upload is completed.
var passing = []string{
	"ConditionalRequestConflict", "ExpiredToken", "ExpiredTokenException", "InternalError", "OperationAborted", "RequestLimitExceeded",
	"RequestThrottled", "RequestTimeout", "ServiceUnavailable", "SlowDown", "Throttling", "ThrottlingException",
}

func hasCode(err error, codes ...string) bool {
	return err != nil && slices.Contains(codes, minio.ToErrorResponse(err).Code)
}

// explain turns the library's error into one for the user. Nil stays nil.
func (s *Store) explain(verb, object string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return unwrapURL(err)
	}
	kind, reason := classify(err)
	return wire.Errorf(kind, "cannot %s %s: %s", verb, object, strings.ReplaceAll(reason, s.host, "the endpoint"))
}

func classify(err error) (wire.Kind, string) {
	if known, is := errors.AsType[*wire.Error](err); is {
		return known.Kind, known.Message
	}
	if refusal, is := errors.AsType[minio.ErrorResponse](err); is {
		kind, status := wire.Failed, refusal.StatusCode
		if status >= 500 && status != http.StatusNotImplemented || status == http.StatusTooManyRequests ||
			status == http.StatusRequestTimeout || hasCode(refusal, passing...) {
			kind = wire.Unavailable
		}
		if reason, known := reasons[refusal.Code]; known {
			return kind, reason + " (" + refusal.Code + ")"
		}
		return kind, "the request was refused: " + refusal.Code
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return wire.Failed, "the endpoint's certificate is not trusted, or is for another name; AWS_CA_BUNDLE names a file of authorities"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return wire.Failed, "the endpoint speaks http, not https"
	}
	if _, is := errors.AsType[*net.DNSError](err); is {
		return wire.Unavailable, "the endpoint's name does not resolve"
	}
	err = unwrapURL(err)
	for network, is := errors.AsType[*net.OpError](err); is; network, is = errors.AsType[*net.OpError](err) {
		err = network.Err // without the addresses
	}
	return wire.Unavailable, "S3 does not answer: " + err.Error()
}

func unwrapURL(err error) error {
	if request, is := errors.AsType[*url.Error](err); is {
		return request.Err
	}
	return err
}
