package s3store

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

// mock stands in for S3 and for a machine's metadata service.
type mock struct {
	*httptest.Server
	signature        atomic.Value
	metadataRequests atomic.Int64
}

func newMock(t *testing.T) *mock {
	m := &mock{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/latest/") {
			m.signature.Store(r.Header.Get("Authorization"))
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error><Code>AccessDenied</Code><Message>%s at %s</Message></Error>", r.Header.Get("Authorization"), r.Host)
			return
		}
		m.metadataRequests.Add(1)
		if !strings.HasSuffix(r.URL.Path, "/worker") {
			fmt.Fprint(w, "worker")
			return
		}
		fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": "role-key", "SecretAccessKey": "s", "Expiration": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	t.Cleanup(m.Close)
	setEnv(t, s3test.Env(m.URL)...)
	setEnv(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_EC2_METADATA_SERVICE_ENDPOINT="+m.URL)
	return m
}

// ask makes a request, having made sure that it goes to the mock.
func (m *mock) ask(t *testing.T) error {
	store, err := fromEnvironment(stallLimit)
	if err != nil {
		return err
	}
	if store.host != m.Listener.Addr().String() {
		t.Fatalf("the endpoint is %s", store.host)
	}
	_, err = store.list(t.Context(), "s3://bucket/")
	return err
}

func awsFile(t *testing.T, variable, text string) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv(variable, path)
}

func TestCredentials(t *testing.T) {
	const keys = "[default]\naws_access_key_id = file-key\naws_secret_access_key = hush\n[other]\naws_access_key_id=other-key\naws_secret_access_key=hush\n"
	for name, c := range map[string]struct{ env, file, signedWith, says string }{
		"none":            {says: "there are no credentials"},
		"environment":     {env: "AWS_ACCESS_KEY_ID=env-key AWS_SECRET_ACCESS_KEY=hush", file: keys, signedWith: "env-key"},
		"half":            {env: "AWS_ACCESS_KEY_ID=env-key", file: keys, says: "only one of"},
		"file":            {file: keys, signedWith: "file-key"},
		"file of Windows": {file: "\ufeff" + strings.ReplaceAll(keys, "\n", "\r\n\r\n"), signedWith: "file-key"},
		"profile":         {env: "AWS_PROFILE=other", file: keys, signedWith: "other-key"},
		"unknown profile": {env: "AWS_PROFILE=third", file: keys, says: "no such profile"},
		"broken file":     {file: "[default]\naws_secret_access_key hush\n", says: "has a line that"},
		"role":            {env: "MRNODE_S3_AUTH=role", signedWith: "role-key"},
		"anonymous":       {env: "MRNODE_S3_AUTH=anonymous", file: keys},
		"misspelled":      {env: "MRNODE_S3_AUTH=iam", says: "MRNODE_S3_AUTH must be"},
		"bad endpoint":    {env: "AWS_ENDPOINT_URL_S3=http://me:hush@127.0.0.1", file: keys, says: "must read"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			setEnv(t, strings.Fields(c.env)...)
			awsFile(t, "AWS_SHARED_CREDENTIALS_FILE", c.file)
			err := m.ask(t)
			signature, sent := m.signature.Load().(string)
			if refused(t, err, c.says); sent != (c.says == "") || !strings.Contains(signature, c.signedWith) || c.signedWith == "" && signature != "" {
				t.Errorf("sent: %v, signed: %q, error: %v", sent, signature, err)
			}
			if asked := m.metadataRequests.Load() > 0; asked != (name == "role") {
				t.Errorf("the metadata service was asked: %v", asked)
			}
			for _, secret := range []string{"hush", "-key", "127.0.0.1"} {
				if strings.Contains(err.Error(), secret) {
					t.Errorf("the error shows %q: %v", secret, err)
				}
			}
		})
	}
}

func TestEndpointAndRegionFromTheProfile(t *testing.T) {
	for _, setting := range []string{"endpoint_url = %s\n", "services = own\n[services own]\ns3 =\n  endpoint_url = %s\n"} {
		m := newMock(t)
		setEnv(t, "AWS_ENDPOINT_URL=", "AWS_REGION=", "AWS_PROFILE=work")
		awsFile(t, "AWS_CONFIG_FILE", "[profile work]\nregion = far-away-1\naws_access_key_id = k\naws_secret_access_key = s\n"+fmt.Sprintf(setting, m.URL))
		refused(t, m.ask(t), "access is denied")
		if signature := m.signature.Load().(string); !strings.Contains(signature, "/far-away-1/") {
			t.Errorf("signed as %s", signature)
		}
	}
}

func TestAnEndpointThatHangsUpMayComeBack(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	setEnv(t, s3test.Env(server.URL)...)
	store, err := fromEnvironment(stallLimit)
	check(t, err)
	if _, err = store.list(t.Context(), "s3://bucket/"); wire.KindOf(err) != wire.Unavailable || strings.Contains(err.Error(), "127.0.0.1") {
		t.Fatalf("got %v, of kind %s", err, wire.KindOf(err))
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	setEnv(t, s3test.Env(server.URL)...)
	m := &mock{Server: server}
	refused(t, m.ask(t), "certificate is not trusted")
	awsFile(t, "AWS_CA_BUNDLE", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	refused(t, m.ask(t), "the bucket does not exist")
}

func TestKeysInTheFileMayBeReplaced(t *testing.T) {
	m := newMock(t)
	awsFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[default]\ncredential_process = echo "+`{"Version":1,"AccessKeyId":"first","SecretAccessKey":"s"}`)
	store, err := fromEnvironment(stallLimit)
	check(t, err)
	for _, key := range []string{"first", "second"} {
		_, err := store.list(t.Context(), "s3://bucket/")
		if signature, _ := m.signature.Load().(string); !strings.Contains(signature, key) {
			t.Fatalf("signed as %q, not %s: %v", signature, key, err)
		}
		awsFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[default]\naws_access_key_id = second\naws_secret_access_key = s\n")
	}
}
