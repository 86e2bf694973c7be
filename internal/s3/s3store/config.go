package s3store

import (
	"cmp"
	"crypto/x509"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	// authVariable chooses credentials that are never used unasked.
	authVariable    = "MRNODE_S3_AUTH"
	defaultEndpoint = "https://s3.amazonaws.com"
	// triesPerRequest take about two seconds. Tasks and publishing are retried as a whole too.
	triesPerRequest = 5
	idleConnections = 64
)

var shared struct {
	sync.Mutex
	store *Store
}

// Default returns the Store that this process's environment and AWS files
// describe. It contacts nothing. A failure is not remembered, so a node needs no
// restart once it is given the files.
func Default() (*Store, error) {
	shared.Lock()
	defer shared.Unlock()
	var err error
	if shared.store == nil {
		shared.store, err = fromEnvironment(stallLimit)
	}
	return shared.store, err
}

func fromEnvironment(patience time.Duration) (*Store, error) {
	profile, err := readProfile()
	if err != nil {
		return nil, err
	}
	provider, err := chooseCredentials(profile)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"], defaultEndpoint))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errBadEndpoint
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = idleConnections
	breakOffStalls(transport, patience)
	if bundle := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"]); secure && bundle != "" {
		authorities, err := os.ReadFile(bundle)
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); err != nil || !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, wire.Errorf(wire.Failed, "cannot read certificates for S3 from %s", bundle)
		}
	}
	core, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.New(provider), Secure: secure, Transport: conditionalDeletes{transport}, MaxRetries: triesPerRequest,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"]),
	})
	if err != nil {
		return nil, errBadEndpoint
	}
	core.SetS3EnableDualstack(false) // as in AWS's own tools
	return &Store{core: core, host: endpoint.Host}, nil
}

var errBadEndpoint = wire.Errorf(wire.Failed, "the S3 endpoint (AWS_ENDPOINT_URL, or endpoint_url in the profile) must read http[s]://HOST[:PORT]")

// readProfile merges the chosen profile's settings from the two AWS files.
func readProfile() (map[string]string, error) {
	home, _ := os.UserHomeDir() // without one there are no such files
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	var settings map[string]string
	for _, path := range []string{
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join("/", home, ".aws", "config")),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join("/", home, ".aws", "credentials")),
	} {
		file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		} else if err != nil {
			// The parser's error quotes the line, which may hold a key.
			return nil, wire.Errorf(wire.Failed, "%s has a line that is neither [PROFILE] nor NAME = VALUE", path)
		}
		for _, section := range file.Sections() {
			if strings.TrimPrefix(section.Name(), "profile ") != name {
				continue
			}
			if settings == nil {
				settings = map[string]string{}
			}
			maps.Copy(settings, section.KeysHash())
			if services := settings["services"]; services != "" {
				addNested(settings, file.Section("services "+services).Key("s3"))
			}
		}
	}
	if settings == nil && name != "default" {
		return nil, wire.Errorf(wire.Failed, "AWS_PROFILE is %q, but the AWS files have no such profile", name)
	}
	return settings, nil
}

func addNested(settings map[string]string, key *ini.Key) {
	for _, line := range key.NestedValues() {
		name, value, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
}

// chooseCredentials picks one source and never falls back to another, as the
// library's chains do without a word.
func chooseCredentials(profile map[string]string) (credentials.Provider, error) {
	key, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch auth := os.Getenv(authVariable); {
	case auth == "anonymous":
		return &credentials.Static{Value: credentials.Value{SignerType: credentials.SignatureAnonymous}}, nil
	case auth == "role":
		return discreet{&credentials.IAM{Endpoint: os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")}, "the machine's role gave no credentials"}, nil
	case auth != "":
		return nil, wire.Errorf(wire.Failed, `%s must be "role", "anonymous" or empty`, authVariable)
	case key != "" && secret != "":
		return &credentials.EnvAWS{}, nil
	case key != "" || secret != "":
		return nil, wire.Errorf(wire.Failed, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
	case profile["role_arn"] != "":
		return nil, wire.Errorf(wire.Failed, "the AWS profile has a role_arn, which mrnode cannot assume; use `aws configure export-credentials`")
	case profile["aws_access_key_id"]+profile["credential_process"]+profile["sso_role_name"] != "":
		return discreet{&credentials.FileAWSCredentials{}, "the AWS profile gave no credentials; check its keys or credential_process, or run `aws sso login`"}, nil
	}
	return nil, wire.Errorf(wire.Failed, "there are no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, write ~/.aws/credentials, "+
		"or set %s to \"role\" for the machine's role or to \"anonymous\" for a public bucket", authVariable)
}

// discreet replaces a provider's errors, which may quote what it read.
type discreet struct {
	credentials.Provider
	failure string
}

func (d discreet) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := d.Provider.RetrieveWithCredContext(cc)
	if err != nil || value.AccessKeyID == "" {
		return value, wire.Errorf(wire.Unavailable, "%s", d.failure)
	}
	return value, nil
}
